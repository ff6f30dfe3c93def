package template

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The stand-ins of sample 1 go into hashes that clusters store: they must never change.

// noise returns n bytes that depend only on the sample and the seed.
func (r *Run) noise(n int, seed string) []byte {
	key := sha256.Sum256([]byte(seed))
	var out []byte
	for block := 0; len(out) < n; block++ {
		sum := sha256.Sum256(fmt.Appendf(key[:], "%d %d", r.sample, block))
		out = append(out, sum[:]...)
	}
	return out[:max(n, 0)]
}

// standIn notes that the template has a random value, and reports whether this run
// wants a stand-in for it.
func (r *Run) standIn() bool {
	r.volatile = true
	return r.sample > 0
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func addRandom(funcs Funcs, originals dict) {
	// The stand-in of randAscii has no quotes, so that it always gives valid HCL.
	for name, alphabet := range map[string]string{"randAlpha": letters, "randAlphaNum": letters + digits, "randAscii": letters + digits, "randNumeric": digits} {
		original := originals[name].(func(int) string)
		funcs[name] = func(r *Run) any {
			return func(n int) string {
				if !r.standIn() {
					return original(n)
				}
				text := r.noise(n, name)
				for i, b := range text {
					text[i] = alphabet[int(b)%len(alphabet)]
				}
				return string(text)
			}
		}
	}
	funcs["randBytes"] = func(r *Run) any {
		return func(n int) (string, error) {
			if !r.standIn() {
				return originals["randBytes"].(func(int) (string, error))(n)
			}
			return base64.StdEncoding.EncodeToString(r.noise(n, "randBytes")), nil
		}
	}
	funcs["randInt"] = func(r *Run) any {
		return func(low, high int) (int, error) {
			if high-low <= 0 {
				return 0, errors.New("the second number must be above the first")
			}
			if !r.standIn() {
				return originals["randInt"].(func(int, int) int)(low, high), nil
			}
			return r.standInInt(low, high), nil
		}
	}
	funcs["uuidv4"] = func(r *Run) any {
		return func() string {
			if !r.standIn() {
				return originals["uuidv4"].(func() string)()
			}
			b := r.noise(16, "uuidv4")
			b[6], b[8] = 0x40|b[6]&0x0f, 0x80|byte(r.sample&3)<<4|b[8]&0x0f
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	}
	funcs["shuffle"] = func(r *Run) any {
		return func(text string) string {
			if !r.standIn() || text == "" {
				return originals["shuffle"].(func(string) string)(text)
			}
			runes := []rune(text)
			cut := r.sample % len(runes)
			return string(slices.Concat(runes[cut:], runes[:cut]))
		}
	}
}

// standInInt has both ends of the range among its samples, so that they show every length.
func (r *Run) standInInt(low, high int) int {
	switch r.sample {
	case 2:
		return low
	case 3:
		return high - 1
	}
	return low + int(binary.BigEndian.Uint64(r.noise(8, "randInt"))%uint64(high-low))
}
