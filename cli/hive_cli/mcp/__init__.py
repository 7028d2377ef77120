"""The MCP server: tools that call the API and answer in few words."""
