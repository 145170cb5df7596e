package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// A tensorFile is in the safetensors format: a length, a JSON header of that length, then the data.
type tensorFile struct {
	*os.File
	tensorHeader
}

type tensorHeader struct {
	tensors     map[string]tensor
	start, size int64 // of the data
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func (t tensor) size() int { return int(t.Offsets[1]-t.Offsets[0]) / 4 }

func openTensors(path string) (*tensorFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &tensorFile{File: file}
	info, err := file.Stat()
	if err == nil {
		f.tensorHeader, err = readHeader(file, info.Size())
	}
	if err != nil {
		_ = file.Close() // it was only read
		return nil, fmt.Errorf("%s is damaged (%w); get it again", weightsFile, err)
	}
	return f, nil
}

func readHeader(r io.Reader, fileSize int64) (h tensorHeader, err error) {
	var length int64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return h, err
	}
	if length < 0 || length > fileSize-8 {
		return h, errors.New("it is not in the safetensors format")
	}
	h.start, h.size = 8+length, fileSize-8-length
	return h, json.NewDecoder(io.LimitReader(r, length)).Decode(&h.tensors)
}

// find returns a tensor that has these dimensions, which are positive, and lies inside the file.
func (h tensorHeader) find(name string, dimensions ...int) (tensor, error) {
	t, ok := h.tensors[name]
	if !ok {
		t, ok = h.tensors["bert."+name] // saved with a task's head
	}
	bytes := 4.0 // a float cannot overflow
	for _, n := range dimensions {
		bytes *= float64(n)
	}
	switch from, to := t.Offsets[0], t.Offsets[1]; {
	case !ok:
		return t, fmt.Errorf("it has no tensor %s", name)
	case t.Type != "F32":
		return t, fmt.Errorf("%s is stored as %q; use a model in F32", name, t.Type)
	case !slices.Equal(t.Shape, dimensions):
		return t, fmt.Errorf("%s is %v, but %s says %v; take both files from one model", name, t.Shape, configFile, dimensions)
	case from < 0 || to < from || to > h.size || float64(to-from) != bytes:
		return t, fmt.Errorf("%s is cut short; get the file again", name)
	}
	return t, nil
}

// read fills values with the tensor's elements, from the one at first.
//
//go:norace
func (f *tensorFile) read(t tensor, first int, values []float32) error {
	data := make([]byte, 4*len(values))
	if _, err := f.ReadAt(data, f.start+t.Offsets[0]+4*int64(first)); err != nil {
		return fmt.Errorf("read the sentence model: %w", err)
	}
	for i := range values {
		b := data[4*i : 4*i+4]
		values[i] = math.Float32frombits(uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24)
	}
	return nil
}
