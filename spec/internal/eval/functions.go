package eval

import (
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// builtins holds the functions that are the same for every file.
var builtins = sync.OnceValue(func() *hcl.EvalContext {
	return &hcl.EvalContext{Functions: map[string]function.Function{
		"abs":             guarded(stdlib.AbsoluteFunc, nil),
		"base64decode":    guarded(encoding.Base64DecodeFunc, nil),
		"base64encode":    encoding.Base64EncodeFunc,
		"basename":        filesystem.BasenameFunc,
		"can":             tryfunc.CanFunc,
		"ceil":            guarded(stdlib.CeilFunc, nil),
		"chomp":           stdlib.ChompFunc,
		"chunklist":       stdlib.ChunklistFunc,
		"cidrhost":        guarded(cidr.HostFunc, nil),
		"cidrnetmask":     guarded(cidr.NetmaskFunc, nil),
		"cidrsubnet":      guarded(cidr.SubnetFunc, nil),
		"cidrsubnets":     guarded(cidr.SubnetsFunc, nil),
		"coalesce":        stdlib.CoalesceFunc,
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"convert":         guarded(typeexpr.ConvertFunc, convertSize),
		"csvdecode":       guarded(stdlib.CSVDecodeFunc, csvSize),
		"dirname":         filesystem.DirnameFunc,
		"distinct":        guarded(stdlib.DistinctFunc, distinctSize),
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"floor":           guarded(stdlib.FloorFunc, nil),
		"format":          guarded(stdlib.FormatFunc, formatSize),
		"formatdate":      guarded(stdlib.FormatDateFunc, nil),
		"formatlist":      guarded(stdlib.FormatListFunc, formatListSize),
		"indent":          guarded(stdlib.IndentFunc, indentSize),
		"index":           stdlib.IndexFunc,
		"join":            guarded(stdlib.JoinFunc, joinSize),
		"jsondecode":      guarded(stdlib.JSONDecodeFunc, jsonSize),
		"jsonencode":      stdlib.JSONEncodeFunc,
		"keys":            stdlib.KeysFunc,
		"length":          stdlib.LengthFunc,
		"log":             stdlib.LogFunc,
		"lookup":          stdlib.LookupFunc,
		"lower":           stdlib.LowerFunc,
		"max":             stdlib.MaxFunc,
		"md5":             crypto.Md5Func,
		"merge":           stdlib.MergeFunc,
		"min":             stdlib.MinFunc,
		"parseint":        guarded(stdlib.ParseIntFunc, parseIntSize),
		"pathexpand":      filesystem.PathExpandFunc,
		"pow":             stdlib.PowFunc,
		"range":           guarded(stdlib.RangeFunc, nil),
		"regex_replace":   guarded(stdlib.RegexReplaceFunc, regexReplaceSize),
		"replace":         guarded(stdlib.ReplaceFunc, replaceSize),
		"reverse":         stdlib.ReverseFunc,
		"rsadecrypt":      guarded(crypto.RsaDecryptFunc, nil),
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      guarded(stdlib.SetProductFunc, productSize),
		"setunion":        stdlib.SetUnionFunc,
		"sha1":            crypto.Sha1Func,
		"sha256":          crypto.Sha256Func,
		"sha512":          crypto.Sha512Func,
		"signum":          stdlib.SignumFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"split":           guarded(stdlib.SplitFunc, splitSize),
		"strlen":          stdlib.StrlenFunc,
		"strrev":          stdlib.ReverseFunc,
		"substr":          stdlib.SubstrFunc,
		"timeadd":         guarded(stdlib.TimeAddFunc, nil),
		"title":           stdlib.TitleFunc,
		"trim":            stdlib.TrimFunc,
		"trimprefix":      stdlib.TrimPrefixFunc,
		"trimspace":       stdlib.TrimSpaceFunc,
		"trimsuffix":      stdlib.TrimSuffixFunc,
		"try":             tryfunc.TryFunc,
		"upper":           stdlib.UpperFunc,
		"urlencode":       encoding.URLEncodeFunc,
		"uuidv5":          guarded(uuid.V5Func, nil),
		"values":          stdlib.ValuesFunc,
		"yamldecode":      guarded(yaml.YAMLDecodeFunc, yamlSize),
		"yamlencode":      yaml.YAMLEncodeFunc,
		"zipmap":          stdlib.ZipmapFunc,
	}}
})

// function returns the functions that depend on the scope.
func (s *Scope) function(name string) (function.Function, bool) {
	switch name {
	case "uuidv4":
		return s.uuidFunc(), true
	case "bcrypt":
		return s.bcryptFunc(), true
	}
	if s.files == nil {
		return function.Function{}, false
	}
	return fileFunction(s.files, name)
}
