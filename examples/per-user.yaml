# An application that serves many users tells the server who is asking, and the
# model can neither see nor change that. Needs nothing but maitre:
#
#   maitre tools --config examples/per-user.yaml
#   maitre call list_tasks --meta '{"user": "u42"}' --config examples/per-user.yaml

servers:
  tasks:
    command: ${MAITRE_EXECUTABLE} # the demo's task list
    args: [demo-server]
    prefix: "" # with one server, its own names will do
    exclude: ["delete_*"]
    params: # for each tool that has the parameter
      # Taken from the call's _meta. A call without it is refused.
      _user_id: {from: meta.user}
