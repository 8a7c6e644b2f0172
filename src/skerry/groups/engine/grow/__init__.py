"""The `grow` engine, which visits every group. It suits small groups on any graph, and listing."""
