package review

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
)

// cipherOf needs no slow hash, since a server's ID is random.
func cipherOf(serverID string) cipher.AEAD {
	key := sha256.Sum256([]byte("jobctl plan " + serverID))
	// These fail only for a key of another size.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func seal(secret []byte, serverID string) string {
	return hex.EncodeToString(cipherOf(serverID).Seal(nil, nil, secret, nil))
}

func unseal(sealed, serverID string) (secret []byte, ok bool) {
	data, err := hex.DecodeString(sealed)
	if err == nil {
		secret, err = cipherOf(serverID).Open(nil, nil, data, nil)
	}
	return secret, err == nil
}
