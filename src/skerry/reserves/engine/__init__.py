"""The cheapest reserve that meets targets, with a penalty on its boundary and a cap on pieces."""
