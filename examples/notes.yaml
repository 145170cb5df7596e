# The official filesystem and memory servers as one. Needs Node.js:
#
#   maitre tools --all --config examples/notes.yaml
#   maitre call find_notes '{"pattern": "*.md"}' --config examples/notes.yaml

servers:
  notes:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./notes] # beside this file
    include: [read_text_file, search_files] # the model can only read
    tools:
      search_files:
        name: find_notes
        description: Find the user's notes by file name.
        params:
          path: {value: .} # hidden, and always the whole folder
          pattern: {description: "A glob such as **/*.md"}
          excludePatterns: {hide: true}

  memory:
    command: npx
    args: [-y, "@modelcontextprotocol/server-memory"]
    exclude: ["delete_*"]
