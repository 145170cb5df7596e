package calllog

// Sampling stands in a row for the tool's name where a server asked a model. No tool can be offered under it.
const Sampling = "(sampling)"
