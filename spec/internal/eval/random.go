package eval

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"

	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// The stand-ins of sample 1 go into hashes that clusters store: they must never change.

// Bcrypt is one call of bcrypt().
type Bcrypt struct{ Password, Hash string }

const (
	defaultBcryptCost = 10
	maxBcryptCost     = 15
	// bcryptRound is what one round counts against the budget: 64 hashes at the
	// default cost use it up.
	bcryptRound = budget >> 16
)

func (s *Scope) uuidFunc() function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(cty.String),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) {
			s.Volatile = true
			if s.sample == 0 {
				return uuid.V4Func.Call(nil)
			}
			b := sha256.Sum256([]byte{byte(s.sample)})
			b[6], b[8] = 0x40|b[6]&0x0f, 0x80|byte(s.sample&3)<<4|b[8]&0x0f
			return cty.StringVal(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])), nil
		},
	})
}

func (s *Scope) bcryptFunc() function.Function {
	return function.New(&function.Spec{
		Params:   crypto.BcryptFunc.Params(),
		VarParam: crypto.BcryptFunc.VarParam(),
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (hash cty.Value, err error) {
			s.Volatile = true
			cost := defaultBcryptCost
			if len(args) > 1 {
				if err := gocty.FromCtyValue(args[1], &cost); err != nil {
					return cty.DynamicVal, err
				}
			}
			if cost < 4 {
				cost = defaultBcryptCost
			}
			if s.spent += bcryptRound << min(cost, maxBcryptCost); cost > maxBcryptCost || s.spent > budget {
				return cty.DynamicVal, Refusal{fmt.Errorf("past the limit of cost %d, or of 63 hashes at cost %d, in one jobspec; store the hash itself", maxBcryptCost, defaultBcryptCost)}
			}
			password := args[0].AsString()
			if s.sample > 0 {
				sum := sha512.Sum512(append([]byte{byte(s.sample)}, password...))
				hash = cty.StringVal(fmt.Sprintf("$2a$%02d$%.53s", cost, bcryptBase64().EncodeToString(sum[:])))
			} else if hash, err = crypto.BcryptFunc.Call(args); err != nil {
				return cty.DynamicVal, err
			}
			s.Bcrypts = append(s.Bcrypts, Bcrypt{password, hash.AsString()})
			return hash, nil
		},
	})
}

func bcryptBase64() *base64.Encoding {
	return base64.NewEncoding("./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789")
}
