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

// checkSearch holds embeddings to the models that there are.
func (c *Config) checkSearch(d *decoder, root *node) {
	n, name := root.get("search"), c.Search.Embeddings
	if c.Search.ModelDir != "" && name != EmbeddingsLocal {
		d.warn(n.get("model_dir").keyAt, "search", `"model_dir" has no effect without "embeddings: local"`)
	}
	if !n.get("embeddings").isSet() || name == EmbeddingsOff || name == EmbeddingsLocal {
		return
	}
	at, choices := n.get("embeddings").at, []string{EmbeddingsOff, EmbeddingsLocal}
	for _, m := range c.Models {
		if m.Name != name {
			choices = append(choices, m.Name)
			continue
		}
		if m.API != APIOpenAI {
			d.fail(at, "search.embeddings", "the API of the model %q has no embeddings; name one with api: openai, or write local", name)
		}
		return
	}
	fix := didYouMean(name, choices, `write off, local or a name under "models"`)
	d.fail(at, "search.embeddings", "there is no model %q; %s", name, fix)
}
