# A server with no SDK: two commands, a widget, a prompt and a resource. It needs only git.
#
#   maitre call recent_commits '{"count": 3}' --config examples/own-tools/maitre.yaml
#   maitre console --config examples/own-tools/maitre.yaml   # then Try it, to see the widget
#
# It reads the repository that this file is in, or the one that REPO names.

tools:
  recent_commits:
    description: List the newest commits of the repository, with their hashes and subjects.
    parameters:
      count: {type: integer, minimum: 1, maximum: 100, default: 5, description: How many to list.}
    annotations: {readOnlyHint: true}
    command: [git, log, "--max-count={{count}}", "--format=%h %s"]
    cwd: ${REPO:-.}
    output: {type: string} # the widget gets it as {"result": "…"}
    widget: commits.html
    invoking: Reading the history…
    invoked: Read the history

  show_commit:
    description: Show one commit's whole message, and which files it changed.
    parameters:
      hash: {type: string, pattern: "^[0-9a-f]{4,64}$", description: The commit's hash.}
    annotations: {readOnlyHint: true}
    command: [git, show, --stat, "{{hash}}"]
    cwd: ${REPO:-.}

prompts:
  release_notes:
    description: Write release notes from the newest commits.
    parameters:
      readers: {enum: [users, developers], default: users, description: Whom they are for.}
    text: Read the recent commits, and write short release notes for {{readers}}.

resources:
  config: {file: maitre.yaml, description: The file that declares this server.}
