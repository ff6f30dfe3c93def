package redact

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// spellings returns a line as written, without its escapes, in hex and in base64.
func spellings(line string) []string {
	all := []string{line}
	if plain := decode(line, escape()).text; len(plain) >= shortestLiteral {
		all = append(all, plain)
	}
	inHex := hex.EncodeToString([]byte(line))
	all = append(all, inHex, strings.ToUpper(inHex))
	return slices.Concat(all, inBase64(base64.StdEncoding, line), inBase64(base64.URLEncoding, line))
}

// inBase64 returns a line's encoding. The line may be part of a longer text, as in
// user:password, so it adds the characters that the line alone decides at each alignment.
func inBase64(encoding *base64.Encoding, line string) []string {
	all := []string{encoding.EncodeToString([]byte(line))}
	for before := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, before), line...))
		if own := encoded[(before*8+5)/6 : (before+len(line))*8/6]; len(own) >= shortestLiteral {
			all = append(all, own)
		}
	}
	return all
}
