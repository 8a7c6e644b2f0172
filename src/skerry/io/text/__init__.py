"""Maps and tables as text or as spreadsheets."""
