package search

import (
	"context"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/store"
)

// vectorBatch is how many texts are embedded between saves, so that a short session's work is not lost.
const vectorBatch = 64

// vectors are by text.
type vectors map[string][]float32

// collect finds a vector for each text: among the known ones, in the cache, or else from the model.
func (s *Service) collect(ctx context.Context, m *textModel, texts []string, known vectors, progress func(done, total int)) (vectors, error) {
	found := make(vectors, len(texts))
	for _, text := range texts {
		found[text] = known[text]
	}
	db := s.cache(ctx)
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(text string) bool { return found[text] != nil })
	if db != nil {
		missing = s.readCache(ctx, db, m, missing, found)
	}
	done := len(found) - len(missing)
	for batch := range slices.Chunk(missing, vectorBatch) {
		progress(done, len(found))
		made, err := m.vectorsOf(ctx, batch)
		if err != nil {
			return nil, err
		}
		byDigest := make(vectors, len(batch))
		for i, text := range batch {
			found[text], byDigest[m.digest(text)] = made[i], made[i]
		}
		done += len(batch)
		if db != nil && !s.cacheWorked(ctx, db.AddVectors(ctx, byDigest)) {
			db = nil
		}
	}
	for _, vector := range found {
		if len(vector) != len(found[texts[0]]) {
			return nil, errMixedSizes
		}
	}
	return found, nil
}

// cache returns nil if there is none. Vectors are then made anew by each run.
func (s *Service) cache(ctx context.Context) *store.Store {
	if s.options.Store == nil {
		return nil
	}
	db, err := s.options.Store.Get(ctx)
	if !s.cacheWorked(ctx, err) {
		return nil
	}
	return db
}

func (s *Service) cacheWorked(ctx context.Context, err error) bool {
	if err != nil && ctx.Err() == nil && !store.IsLocked(err) {
		s.options.Logger.Warn("search's vectors are not being cached", "error", err)
	}
	return err == nil
}

// readCache fills in found, and returns the texts that are still missing.
func (s *Service) readCache(ctx context.Context, db *store.Store, m *textModel, texts []string, found vectors) (missing []string) {
	digests := make([]string, len(texts))
	for i, text := range texts {
		digests[i] = m.digest(text)
	}
	cached, err := db.Vectors(ctx, digests)
	if !s.cacheWorked(ctx, err) {
		return texts
	}
	for i, text := range texts {
		found[text] = cached[digests[i]]
		if len(found[text]) == 0 {
			missing = append(missing, text)
		}
	}
	return missing
}
