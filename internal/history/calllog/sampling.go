package calllog

// Sampling is the tool name under which a server's sampling/createMessage is logged. No real tool can have it.
const Sampling = "(sampling)"
