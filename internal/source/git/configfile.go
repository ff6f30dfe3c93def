package git

import (
	"fmt"
	"regexp"
	"strings"
)

// A setting is one variable of a Git configuration file. Section and key are in lower case.
type setting struct{ section, subsection, key, value string }

var (
	configFiller  = regexp.MustCompile(`^(?:\s|[#;].*)*`)
	configSection = regexp.MustCompile(`^\[([\w.-]*)(?:\s+"((?:[^"\\\n]|\\.)*)")?\]`)
	configKey     = regexp.MustCompile(`^([A-Za-z][\w-]*)[ \t]*(=?)`)
	configEscape  = regexp.MustCompile(`\\(.)`)
)

// parseConfig reads a file as Git does, as bytes. go-git's parser refuses text that is
// not UTF-8, an empty subsection, and more that Git accepts.
func parseConfig(text string) ([]setting, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, string(byteOrderMark)), "\r\n", "\n")
	var settings []setting
	var s setting
	for rest := text; ; {
		rest = rest[len(configFiller.FindString(rest)):]
		if rest == "" {
			return settings, nil
		}
		if header := configSection.FindStringSubmatch(rest); header != nil {
			// [remote.origin] is an old way to write [remote "origin"].
			s.section, s.subsection, _ = strings.Cut(strings.ToLower(header[1]), ".")
			s.subsection += configEscape.ReplaceAllString(header[2], "$1")
			rest = rest[len(header[0]):]
			continue
		}
		key := configKey.FindStringSubmatch(rest)
		if key == nil {
			line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
			return nil, fmt.Errorf("line %d is neither a section nor a setting; `git config --list` may say more", line)
		}
		rest = rest[len(key[0]):]
		s.key, s.value = strings.ToLower(key[1]), "true"
		if key[2] == "=" {
			s.value, rest = cutConfigValue(rest)
		}
		settings = append(settings, s)
	}
}

var configEscapes = map[byte]string{'\n': "", 'n': "\n", 't': "\t", 'b': "\b", '"': `"`, '\\': `\`}

// cutConfigValue reads up to a comment or the end of the line, which a backslash continues.
func cutConfigValue(text string) (value, rest string) {
	var read []byte
	kept, quoted := 0, false // kept leaves out the spaces at the end
	i := 0
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			read = append(read, configEscapes[text[i]]...)
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '#' || c == ';'):
			return string(read[:kept]), text[i:]
		case !quoted && (c == ' ' || c == '\t'):
			if len(read) > 0 {
				read = append(read, c)
			}
			continue
		default:
			read = append(read, c)
		}
		kept = len(read)
	}
	return string(read[:kept]), text[i:]
}
