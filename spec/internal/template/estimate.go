package template

import (
	"io"
	"math"
	"reflect"
	"regexp"
	resyntax "regexp/syntax"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// growth estimates the size of the result of a function that can make far more than
// it is given. A call cannot be interrupted, so it has to be refused beforehand.
func growth(name string, args []reflect.Value) float64 {
	number := func(i int) float64 { return math.Abs(float64(args[i].Int())) }
	length := func(i int) float64 { return float64(args[i].Len()) }
	count := func(in int, part string) float64 { return float64(strings.Count(args[in].String(), part)) }
	switch name {
	case "repeat":
		return number(0) * length(1)
	case "indent", "nindent":
		return number(0) * (count(1, "\n") + 1)
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return number(0) * callCost // each character is a call to the system
	case "until":
		return number(0) * valueCost
	case "untilStep":
		return steps(args[0].Int(), args[1].Int(), args[2].Int())
	case "seq", "loop":
		return sequence(args[0])
	case "replace":
		return count(2, args[0].String()) * length(1)
	case "levantReplace":
		return count(0, args[1].String()) * length(2)
	case "split", "splitList":
		return count(1, args[0].String()) * valueCost
	case "splitn":
		return count(2, args[0].String()) * valueCost
	case "join":
		return length(0) * items(args[1])
	case "wrapWith":
		return length(1) * length(2)
	case "fromJson", "mustFromJson", "parseJSON":
		return length(0) * valueCost
	case "semverCompare":
		return length(0) * callCost
	case "printf", "spewPrintf":
		return formatted(args[0].String(), args[1])
	}
	return 0
}

// items is an upper bound of the number of values in v.
func items(v reflect.Value) float64 {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() == reflect.String {
		return 1
	}
	return float64(size(v, 0, maxValue) / valueCost)
}

func steps(start, stop, step int64) float64 {
	stride := math.Abs(float64(step))
	if math.Abs(float64(stop))+stride > 1<<62 { // the counter would wrap around
		return math.Inf(1)
	}
	return math.Abs(float64(stop)-float64(start)) / max(stride, 1) * valueCost
}

// sequence takes the arguments "last", "first last" or "first step last".
func sequence(args reflect.Value) float64 {
	switch args.Len() {
	case 1:
		return steps(0, args.Index(0).Int(), 1)
	case 2:
		return steps(args.Index(0).Int(), args.Index(1).Int(), 1)
	case 3:
		return steps(args.Index(0).Int(), args.Index(2).Int(), args.Index(1).Int())
	}
	return 0
}

// formatPart finds what can make a verb of printf long: an argument's index, which
// repeats it, and a width or precision, which applies to each value in it.
var (
	formatVerb = pattern.Lazy(`%[-+# .*\d\[\]]*.`)
	formatPart = pattern.Lazy(`\[\d+\]|\d+|\*`)
)

func formatted(format string, args reflect.Value) (total float64) {
	if !strings.ContainsAny(format, "0123456789*") {
		return 0
	}
	if strings.Count(format, "%")*callCost > maxValue {
		return math.Inf(1)
	}
	var longest, most, widest float64
	for i := range args.Len() {
		arg := args.Index(i).Elem()
		longest, most = max(longest, float64(size(arg, 0, maxValue))), max(most, items(arg))
		if arg.CanInt() {
			widest = max(widest, math.Abs(float64(arg.Int())))
		} else if arg.CanUint() {
			widest = max(widest, float64(arg.Uint()))
		}
	}
	for _, verb := range formatVerb().FindAllString(format, -1) {
		for _, part := range formatPart().FindAllString(verb, -1) {
			switch part[0] {
			case '[':
				total += longest
			case '*':
				total += widest * most
			default:
				width, _ := strconv.ParseFloat(part, 64)
				total += width * most
			}
		}
	}
	return total
}

// chargeWork charges for a function that takes long for the size of its result.
func (r *Run) chargeWork(name string, args []reflect.Value) error {
	product := func(a, b float64) error { return r.charge(int(min(a*b, budget))) }
	switch name {
	case "uniq", "mustUniq":
		return product(items(args[0]), items(args[0]))
	case "without", "mustWithout":
		return product(items(args[0]), items(args[1]))
	case "trimAll", "trimall":
		return product(float64(args[0].Len()), float64(args[1].Len())/valueCost)
	case "mulf", "divf":
		return product(float64(args[1].Len()), float64(args[1].Len()))
	case "derivePassword":
		return r.charge(budget / 16)
	case "regexMatch", "mustRegexMatch", "regexFind", "mustRegexFind":
		return r.chargeSearch(args[0].String(), args[1].String(), "", false)
	case "regexFindAll", "mustRegexFindAll", "regexSplit", "mustRegexSplit":
		return r.chargeSearch(args[0].String(), args[1].String(), "", true)
	case "regexReplaceAll", "mustRegexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAllLiteral":
		return r.chargeSearch(args[0].String(), args[1].String(), args[2].String(), true)
	}
	return nil
}

// maxPattern bounds a regular expression, which can compile to a thousand times its size.
const maxPattern = 4 << 10

// chargeSearch tries a search on a reader that can stop it. Finding every match can
// take quadratic time.
func (r *Run) chargeSearch(pattern, subject, replacement string, all bool) error {
	if len(pattern) > maxPattern {
		return errTooMuchWork
	}
	re, instructions := compile(pattern)
	if re == nil {
		return nil // the function itself says what is wrong
	}
	must(r.charge(instructions * callCost))
	for made := 0; ; {
		match := re.FindReaderIndex(&meteredReader{strings.NewReader(subject), r, instructions})
		if match == nil || !all || subject == "" {
			return r.charge(0)
		}
		made += valueCost + len(replacement) + strings.Count(replacement, "$")*(match[1]-match[0])
		if made > maxValue {
			return errTooLarge
		}
		subject = subject[max(match[1], 1):]
	}
}

func compile(pattern string) (re *regexp.Regexp, instructions int) {
	parsed, err := resyntax.Parse(pattern, resyntax.Perl)
	if err != nil {
		return nil, 0
	}
	program, err := resyntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, 0
	}
	if len(program.Inst)*callCost > budget/4 {
		panic(errTooMuchWork)
	}
	return regexp.MustCompile(pattern), len(program.Inst)
}

// A meteredReader charges for each rune, and ends when the budget does.
type meteredReader struct {
	text *strings.Reader
	run  *Run
	cost int
}

func (m *meteredReader) ReadRune() (r rune, size int, err error) {
	if m.run.charge(4*m.cost) != nil {
		return 0, 0, io.EOF
	}
	return m.text.ReadRune()
}
