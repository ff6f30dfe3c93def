package eval

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Files is what the file functions can reach. Names are as the jobspec wrote them.
type Files interface {
	Read(name string) ([]byte, error)
	Exists(name string) (bool, error)
	// Glob lists the regular files under dir that match pattern, relative to dir.
	Glob(dir, pattern string) ([]string, error)
	Abs(name string) string
}

func fileFunction(files Files, name string) (function.Function, bool) {
	switch name {
	case "file":
		return pathFunc(cty.String, 1, func(args []string) (cty.Value, error) {
			data, err := files.Read(args[0])
			if err == nil && !utf8.Valid(data) {
				err = fmt.Errorf("%s is not UTF-8 text; read it with filebase64()", args[0])
			}
			return cty.StringVal(string(data)), err
		}), true
	case "filebase64":
		return pathFunc(cty.String, 1, func(args []string) (cty.Value, error) {
			data, err := files.Read(args[0])
			return cty.StringVal(base64.StdEncoding.EncodeToString(data)), err
		}), true
	case "fileexists":
		return pathFunc(cty.Bool, 1, func(args []string) (cty.Value, error) {
			exists, err := files.Exists(args[0])
			return cty.BoolVal(exists), err
		}), true
	case "fileset":
		return pathFunc(cty.Set(cty.String), 2, func(args []string) (cty.Value, error) {
			names, err := files.Glob(args[0], args[1])
			return stringSet(names), err
		}), true
	case "abspath":
		return pathFunc(cty.String, 1, func(args []string) (cty.Value, error) {
			return cty.StringVal(files.Abs(args[0])), nil
		}), true
	}
	return function.Function{}, false
}

func pathFunc(result cty.Type, arity int, impl func(args []string) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String}, {Name: "pattern", Type: cty.String}}[:arity],
		Type:   function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			texts := make([]string, len(args))
			for i, arg := range args {
				texts[i] = arg.AsString()
			}
			return impl(texts)
		},
	})
}

func stringSet(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.SetValEmpty(cty.String)
	}
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return cty.SetVal(values)
}
