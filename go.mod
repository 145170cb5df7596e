module github.com/maitre-mcp/maitre

go 1.26.0
