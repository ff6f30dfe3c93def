package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The Standard Webhooks scheme, which GitLab uses, signs the time of sending.
const maxClockGap = 5 * time.Minute

// proof is one way in which a request claims to know the secret.
type proof struct {
	body  io.Writer
	holds func() bool // after the whole body was written
}

// hexSignatures maps each header that holds an HMAC-SHA256 of the body to the
// text before its digits.
var hexSignatures = map[string]string{
	"X-Hub-Signature-256": "sha256=", // GitHub
	"X-Hub-Signature":     "sha256=", // Bitbucket; GitHub puts SHA-1 here, which is not accepted
	"X-Gitea-Signature":   "",
	"X-Forgejo-Signature": "",
}

// proofsIn finds every proof, since a host may send several of which only one
// is made with this secret.
func proofsIn(header http.Header, secret string, now time.Time) []proof {
	var proofs []proof
	var signatures [][]byte
	for name, prefix := range hexSignatures {
		digits, ok := strings.CutPrefix(header.Get(name), prefix)
		if signature, err := hex.DecodeString(digits); ok && err == nil && len(signature) > 0 {
			signatures = append(signatures, signature)
		}
	}
	if len(signatures) > 0 {
		proofs = append(proofs, signed([]byte(secret), "", signatures))
	}
	if p, ok := standardProof(header, secret, now); ok {
		proofs = append(proofs, p)
	}
	// Comparing digests hides the secret's length as well.
	token, want := sha256.Sum256([]byte(header.Get("X-Gitlab-Token"))), sha256.Sum256([]byte(secret))
	if hmac.Equal(token[:], want[:]) {
		proofs = append(proofs, proof{io.Discard, func() bool { return true }})
	}
	return proofs
}

func standardProof(header http.Header, secret string, now time.Time) (proof, bool) {
	timestamp := header.Get("Webhook-Timestamp")
	sent, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || now.Sub(time.Unix(sent, 0)).Abs() > maxClockGap {
		return proof{}, false
	}
	key := []byte(secret)
	if encoded, ok := strings.CutPrefix(secret, "whsec_"); ok {
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil || len(key) == 0 {
			return proof{}, false
		}
	}
	var signatures [][]byte
	for field := range strings.FieldsSeq(strings.Join(header.Values("Webhook-Signature"), " ")) {
		encoded, ok := strings.CutPrefix(field, "v1,")
		if signature, err := base64.StdEncoding.DecodeString(encoded); ok && err == nil {
			signatures = append(signatures, signature)
		}
	}
	return signed(key, header.Get("Webhook-Id")+"."+timestamp+".", signatures), len(signatures) > 0
}

func signed(key []byte, preamble string, signatures [][]byte) proof {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(preamble))
	return proof{mac, func() bool {
		want := mac.Sum(nil)
		return slices.ContainsFunc(signatures, func(got []byte) bool { return hmac.Equal(got, want) })
	}}
}
