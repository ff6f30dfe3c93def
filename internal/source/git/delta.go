package git

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// Larger content waits in a file for the deltas that build on it.
const maxContentInMemory = 4 << 20

// content is an object's bytes, which are written once and then read at any offset.
type content struct {
	data []byte
	file *os.File // nil if data is used
}

func (c *content) Write(p []byte) (int, error) {
	if c.file != nil {
		return c.file.Write(p)
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	if c.file != nil {
		return c.file.ReadAt(p, offset)
	}
	return bytes.NewReader(c.data).ReadAt(p, offset)
}

func (c *content) release() {
	if c.file != nil {
		_ = c.file.Close()
		_ = os.Remove(c.file.Name())
	}
	*c = content{}
}

// A patcher applies Git's deltas. go-git's needs the base in memory, or reads it
// again from its start for every step backwards.
type patcher struct {
	dir    string
	delta  *bufio.Reader
	buffer []byte
}

func newPatcher(dir string) patcher {
	return patcher{dir: dir, delta: bufio.NewReader(nil), buffer: make([]byte, 64<<10)}
}

func (p patcher) newContent(size int64) (*content, error) {
	if size <= maxContentInMemory {
		return &content{data: make([]byte, 0, size)}, nil
	}
	file, err := os.CreateTemp(p.dir, "object")
	return &content{file: file}, err
}

func (p patcher) apply(base *content, kind plumbing.ObjectType, delta io.Reader) (*content, plumbing.Hash, error) {
	p.delta.Reset(delta)
	_, baseErr := binary.ReadUvarint(p.delta) // the base's size
	size, err := binary.ReadUvarint(p.delta)
	if baseErr != nil || err != nil || size > math.MaxInt64 {
		return nil, plumbing.ZeroHash, packfile.ErrInvalidDelta
	}
	left := int64(size)
	result, err := p.newContent(left)
	if err != nil {
		return nil, plumbing.ZeroHash, err
	}
	hasher := plumbing.NewHasher(kind, left)
	out := io.MultiWriter(result, hasher)
	for left > 0 {
		written, err := p.step(out, base, left)
		if err != nil {
			result.release()
			return nil, plumbing.ZeroHash, err
		}
		left -= written
	}
	return result, hasher.Sum(), nil
}

// step carries out one instruction: to insert the next bytes or, with the top bit set, to
// copy from the base. The other bits then say which bytes of an offset and a size follow.
func (p patcher) step(out io.Writer, base *content, limit int64) (int64, error) {
	instruction, err := p.delta.ReadByte()
	if err != nil {
		return 0, packfile.ErrInvalidDelta
	}
	size := int64(instruction)
	from := io.LimitReader(p.delta, size)
	if instruction&0x80 != 0 {
		var fields [8]byte
		for i := range 7 {
			if instruction>>i&1 == 0 {
				continue
			}
			if fields[i], err = p.delta.ReadByte(); err != nil {
				return 0, packfile.ErrInvalidDelta
			}
		}
		size = cmp.Or(int64(binary.LittleEndian.Uint32(fields[4:])), 0x10000)
		from = io.NewSectionReader(base, int64(binary.LittleEndian.Uint32(fields[:])), size)
	}
	if size == 0 || size > limit {
		return 0, packfile.ErrInvalidDelta
	}
	written, err := io.CopyBuffer(out, from, p.buffer)
	if err == nil && written != size {
		err = packfile.ErrInvalidDelta
	}
	return written, err
}
