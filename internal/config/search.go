package config

// Search says how search_tools ranks.
type Search struct {
	Embeddings string `key:"embeddings" default:"off" doc:"Rank by meaning too: off, local (a model run inside maitre), or a name under models."`
	ModelDir   string `key:"model_dir" form:"path" expand:"true" doc:"A folder with the local model's config.json, vocab.txt and model.safetensors. By default all-MiniLM-L6-v2 is downloaded."`
	Learn      bool   `key:"learn" default:"true" doc:"Whether to keep a search that led to a successful call, and rank by it."`
}

// Values of embeddings, besides a model's name.
const (
	EmbeddingsOff   = "off"
	EmbeddingsLocal = "local"
)
