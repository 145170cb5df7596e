package bert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func modelDir(t testing.TB) string {
	if testing.Short() {
		t.Skip("it needs the sentence model")
	}
	return testenv.SentenceModel(t)
}

func loadDefault(t testing.TB) *Model {
	t.Helper()
	m, err := Load(modelDir(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

type reference struct {
	Text   string
	Tokens []int32
	Vector []float32
}

func readReferences(t *testing.T) (references []reference) {
	data, err := os.ReadFile("testdata/reference.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var r reference
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		references = append(references, r)
	}
	return references
}

func farthest(a, b []float32) (distance float64) {
	for i := range a {
		distance = max(distance, math.Abs(float64(a[i]-b[i])))
	}
	return distance
}

func TestAgreesWithTheReference(t *testing.T) {
	m, references := loadDefault(t), readReferences(t)
	references = append(references, references[:3]...) // a second batch, in used memory
	var texts []string
	for _, r := range references {
		texts = append(texts, r.Text)
	}
	together, err := m.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range references {
		if tokens := m.vocabulary.encode(r.Text, maxTokens); !slices.Equal(tokens, r.Tokens) {
			t.Errorf("%.40q has the tokens %v, want %v", r.Text, tokens, r.Tokens)
		}
		if distance := farthest(r.Vector, together[i]); !(distance < 1e-5) {
			t.Errorf("%.40q is off by %g", r.Text, distance)
		}
		if alone, err := m.Embed(t.Context(), texts[i:i+1]); err != nil || !slices.Equal(alone[0], together[i]) {
			t.Errorf("%.40q depends on its batch (%v)", r.Text, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Embed(ctx, texts); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

func randomNumbers(random *rand.Rand, n int) []float32 {
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = random.Float32()*2 - 1
	}
	return numbers
}

func TestTilesAgreeWithAPlainProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		in := 1 + random.IntN(70)
		aStep, cStep := in+random.IntN(5), tileColumns+random.IntN(5)
		a, panel, bias := randomNumbers(random, tileRows*aStep), randomNumbers(random, in*tileColumns), randomNumbers(random, tileColumns)
		before := randomNumbers(random, (tileRows+1)*cStep)
		want := slices.Clone(before)
		for r := range tileRows {
			for o, sum := range bias {
				for i := range in {
					sum += a[r*aStep+i] * panel[i*tileColumns+o]
				}
				want[r*cStep+o] = sum
			}
		}
		for name, kernel := range kernels {
			got := slices.Clone(before)
			if kernel(a, aStep, panel, bias, got, cStep); !(farthest(got, want) < 1e-4) {
				t.Fatalf("%s, %d inputs: got %v, want %v", name, in, got, want)
			}
		}
	}
}

var kernels = map[string]func([]float32, int, []float32, []float32, []float32, int){"native": tile, "portable": portableTile}

func TestGelu(t *testing.T) {
	for x := float32(-9); x < 9; x += 0.0037 {
		got := []float32{x, math.Nextafter32(normalRange, 0)}
		gelu(got)
		if want := float64(x) * (1 + math.Erf(float64(x)/math.Sqrt2)) / 2; math.Abs(float64(got[0])-want) > 2e-6 {
			t.Fatalf("gelu(%g) = %g, want %g", x, got[0], want)
		}
	}
}

func TestABadFolderIsExplained(t *testing.T) {
	good := map[string]string{}
	for _, name := range []string{configFile, vocabFile, weightsFile} {
		data, err := os.ReadFile(filepath.Join(modelDir(t), name))
		if err != nil {
			t.Fatal(err)
		}
		good[name] = string(data[:min(len(data), 1<<20)])
	}
	for _, c := range []struct{ file, content, want string }{
		{configFile, "", "the folder needs config.json"},
		{configFile, `{"model_type": "mpnet"}`, "only bert"},
		{configFile, `{"model_type": "bert", "hidden_act": "gelu"}`, "a size is missing"},
		{configFile, strings.Replace(good[configFile], "384,", "768,", 1), "take both files from one model"},
		{vocabFile, "a\nb\n", "not this model's WordPiece vocabulary"},
		{weightsFile, "version https://git-lfs.github.com/spec/v1", "not in the safetensors format"},
		{weightsFile, good[weightsFile], "cut short"},
	} {
		dir := t.TempDir()
		for name, content := range good {
			if name == c.file {
				content = c.content
			}
			if content == "" {
				continue
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add([]byte("\x36\x00\x00\x00\x00\x00\x00\x00" + `{"t":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}abcd`))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := readHeader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		if found, err := h.find("t", 1); err == nil && (found.size() != 1 || h.start+found.Offsets[1] > int64(len(data))) {
			t.Errorf("%+v lies outside the file", found)
		}
	})
}

func FuzzEncode(f *testing.F) {
	v, err := parseVocabulary("[UNK]\n[CLS]\n[SEP]\na\n##b\n##\n\n,\n", 8)
	if err != nil {
		f.Fatal(err)
	}
	f.Add("ab, Ább [SEP] \xff天 a a a a a a a")
	f.Fuzz(func(t *testing.T, text string) {
		if tokens := v.encode(text, 12); len(tokens) > 12 || slices.Index(tokens, v.last) != len(tokens)-1 {
			t.Errorf("got %v", tokens)
		}
	})
}

func BenchmarkTile(b *testing.B) {
	const in = 384
	random := rand.New(rand.NewPCG(1, 2))
	a, panel, c := randomNumbers(random, tileRows*in), randomNumbers(random, in*tileColumns), make([]float32, tileRows*tileColumns)
	for name, kernel := range kernels {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kernel(a, in, panel, panel[:tileColumns], c, tileColumns)
			}
			b.ReportMetric(2*in*tileRows*tileColumns*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
		})
	}
}

func BenchmarkEmbed(b *testing.B) {
	m := loadDefault(b)
	const description = "Read the complete contents of a file from the file system as text, and say why if it cannot be read. Only works within allowed directories."
	for name, texts := range map[string][]string{"query": {"what is the weather in Paris tomorrow"}, "32 tools": slices.Repeat([]string{description}, 32)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := m.Embed(b.Context(), texts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
