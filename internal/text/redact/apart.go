package redact

import (
	"strings"
	"unicode"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// pairLabel leads from a name to its value where the two are separate fields, as in
// key="Password" value="x", YAML's name and value, or a variable's default in HCL.
var pairLabel = pattern.Lazy(`^\\?["']?(?:</\w+>| *\{(?:\s*(?:type|description|sensitive) *=.*)*)?[\s,]{0,80}(?:<|\\?["'])?(?i:(value|default))(?:\\?["'])? *[:=>]`)

// paired returns the assignment of the value that is paired with a name that ends here.
func (a assignment) paired(nameEnd int) (assignment, bool) {
	m := pairLabel().FindStringSubmatchIndex(a.text[nameEnd:min(len(a.text), nameEnd+longestAction)])
	if m == nil {
		return a, false
	}
	a.start, a.end = nameEnd+m[2], nameEnd+m[3]
	a.name = a.text[a.start:a.end]
	a.opensLine = strings.HasSuffix(strings.TrimRight(a.text[nameEnd:a.start], " \t"), "\n")
	return a, true
}

// valueThenName ends where a name begins whose value is the field before it.
var valueThenName = pattern.Lazy(`(?i)\bvalue["']? *[:=] *(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'][^\r\n]*?))[\s,]+["']?(?:name|key)["']? *[:=] *["']?$`)

// pairedBefore returns the value that is paired with a name that starts here, if that value comes first.
func (a assignment) pairedBefore(nameStart int) span {
	from := max(0, nameStart-longestAction)
	// Most names have no label, and are spared the search.
	label := strings.ToLower(strings.TrimRight(a.text[max(0, nameStart-longestWord):nameStart], `"' :=`))
	if !strings.HasSuffix(label, "name") && !strings.HasSuffix(label, "key") {
		return span{}
	}
	m := valueThenName().FindStringSubmatchIndex(a.text[from:nameStart])
	for group := 2; group < len(m); group += 2 {
		if m[group] >= 0 {
			return span{from + m[group], from + m[group+1]}
		}
	}
	return span{}
}

var (
	opensBlock = pattern.Lazy(`^["']?[ \t]*[:=][ \t]*(?:#.*|\[[ \t]*)?\r?\n`)
	plainValue = pattern.Lazy(`^:[ \t]+\w.*\n`)
	// An item may have a dash and a name before its value.
	blockItem = pattern.Lazy(`^\s*(?:- +)?(?:["']?([\w.-]+)["']?(?::(?:\s+|$)| += +))?["']?(.*?)["']?,?\s*$`)
)

// findBelow returns the values on the lines that are indented under a secret name.
func (r *Redactor) findBelow(a assignment) (spans []span) {
	if !a.opensLine && !a.quotedOpensLine {
		return nil
	}
	head, continued := opensBlock().FindString(a.text[a.end:]), false
	if head == "" {
		head, continued = plainValue().FindString(a.text[a.end:]), true
	}
	if head == "" {
		return nil
	}
	at, depth := a.end+len(head), a.depth()
	for line := range strings.Lines(a.text[at:]) {
		text := strings.TrimSpace(line)
		// YAML lets a list stand at the depth of its name.
		listed := !continued && indentation(line) == depth && strings.HasPrefix(text, "- ")
		if text != "" && indentation(line) <= depth && !listed {
			break
		}
		m := blockItem().FindStringSubmatchIndex(line)
		name, value := a.name, line[m[4]:m[5]]
		if m[2] >= 0 && continued {
			break
		} else if m[2] >= 0 {
			name += "." + line[m[2]:m[3]]
		}
		if holdsData(value) && r.hides(a.name, value) && !setting(name, value) {
			spans = append(spans, span{at + m[4], at + m[5]})
		}
		at += len(line)
	}
	return spans
}

// holdsData is false for a comment, a bracket and the marker under an error's line.
func holdsData(value string) bool {
	return !strings.HasPrefix(value, "# ") && strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func (a assignment) depth() int {
	depth := a.start - strings.LastIndexByte(a.text[:a.start], '\n') - 1
	if a.quotedOpensLine {
		return depth - 1
	}
	return depth
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
