package template

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jobctl/jobctl/spec/internal/eval"
)

// What keys and hashes count against the budget. A stand-in counts too, so a
// template that asks for too many is refused before the first is made.
const (
	largeKeyCost    = budget / 3 // RSA with 4096 bits, or DSA
	certificateCost = budget / 16
	bcryptCost      = budget / 32
	smallKeyCost    = budget / 1024
)

func addKeys(funcs Funcs, originals dict) {
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		funcs[name] = certificateFunc(originals[name], false)
		funcs[name+"WithKey"] = certificateFunc(originals[name+"WithKey"], true)
	}
	funcs["genPrivateKey"] = func(r *Run) any {
		generate := originals["genPrivateKey"].(func(string) string)
		return func(kind string) string {
			if kind == "ecdsa" || kind == "ed25519" {
				must(r.charge(smallKeyCost))
			} else {
				must(r.charge(largeKeyCost))
			}
			if r.standIn() {
				return r.standInPEM(keyLabel(kind), kind)
			}
			defer r.stopClock()()
			return generate(kind)
		}
	}
	hash := originals["bcrypt"].(func(string) string)
	funcs["bcrypt"] = func(r *Run) any {
		return func(password string) string { return r.bcrypt(hash, password) }
	}
	funcs["htpasswd"] = func(r *Run) any {
		return func(user, password string) string {
			if strings.Contains(user, ":") {
				return "invalid username: " + user
			}
			return user + ":" + r.bcrypt(hash, password)
		}
	}
	funcs["encryptAES"] = Plain(encryptAES)
}

// stopClock keeps the time until its result is called out of the template's limit.
// The search for a prime takes as long as chance has it.
func (r *Run) stopClock() func() {
	start := time.Now()
	return func() { r.deadline = r.deadline.Add(time.Since(start)) }
}

func keyLabel(kind string) string {
	switch kind {
	case "ecdsa":
		return "EC PRIVATE KEY"
	case "ed25519":
		return "PRIVATE KEY"
	case "dsa":
		return "DSA PRIVATE KEY"
	}
	return "RSA PRIVATE KEY"
}

// standInPEM has another length in each sample, as real keys and certificates do.
func (r *Run) standInPEM(label, seed string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: r.noise(100+r.sample, label+seed)}))
}

// certificateFunc wraps a function whose result has the fields Cert and Key. It
// takes reflection, since sprig does not export that type.
func certificateFunc(original any, keyIsLastArgument bool) Func {
	generate := reflect.ValueOf(original)
	return func(r *Run) any {
		return reflect.MakeFunc(generate.Type(), func(args []reflect.Value) []reflect.Value {
			must(r.charge(certificateCost))
			if !r.standIn() {
				defer r.stopClock()()
				return generate.Call(args)
			}
			var seed []byte
			for _, arg := range args {
				seed = fmt.Appendln(seed, arg.Interface())
			}
			key := r.standInPEM(keyLabel("rsa"), string(seed))
			if keyIsLastArgument {
				key = args[len(args)-1].String()
			}
			result := reflect.New(generate.Type().Out(0)).Elem()
			result.FieldByName("Cert").SetString(r.standInPEM("CERTIFICATE", string(seed)))
			result.FieldByName("Key").SetString(key)
			return []reflect.Value{result, reflect.Zero(generate.Type().Out(1))}
		}).Interface()
	}
}

func (r *Run) bcrypt(original func(string) string, password string) (hash string) {
	must(r.charge(bcryptCost))
	if r.standIn() {
		hash = "$2a$10$" + strings.ReplaceAll(base64.RawStdEncoding.EncodeToString(r.noise(42, password)), "+", ".")[:53]
	} else {
		defer r.stopClock()()
		hash = original(password)
	}
	if strings.HasPrefix(hash, "$2a$") { // sprig returns an error as text
		r.bcrypts = append(r.bcrypts, eval.Bcrypt{Password: password, Hash: hash})
	}
	return hash
}

// encryptAES gives what sprig's decryptAES reads, with an IV that is derived from
// the arguments. With a random one, a new secret could not be told from the old.
func encryptAES(password, plain string) (string, error) {
	if plain == "" {
		return "", nil
	}
	key := make([]byte, 32)
	copy(key, password)
	block, err := aes.NewCipher(key)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(plain))
	iv := mac.Sum(nil)[:aes.BlockSize]
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	data := append([]byte(plain), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	return base64.StdEncoding.EncodeToString(append(iv, data...)), nil
}
