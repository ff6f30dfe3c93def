package report

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// markdownLimit leaves a pipeline room for words of its own in a GitHub
// comment, which holds 65,536 characters. It is counted in bytes.
const markdownLimit = 64_000

const (
	cutNotice   = "> **Cut to fit a comment.** Run the command with `--output text` to see everything.\n"
	longestCell = 300
	longestLine = 1000
	// leastFold is the least room in which a fold is worth showing.
	leastFold = 600
)

// A document is a title, a table and folds. The title is jobctl's own text;
// the rest is escaped as it is written.
type document struct {
	title  string
	titles []string
	rows   [][]span
	folds  []fold
}

// A fold is a code block that the reader opens.
type fold struct {
	summary  string
	language string
	lines    []string
	open     bool
}

func pageFold(summary string, open bool, fill func(*page)) []fold {
	var p page
	if fill(&p); p.buf.Len() == 0 {
		return nil
	}
	return []fold{{summary, "text", lines(p.buf.String()), open}}
}

func (d document) String() string {
	var out strings.Builder
	out.WriteString("### " + d.title + "\n\n")
	room := markdownLimit - len(cutNotice)
	tableRoom := room - out.Len()
	if len(d.folds) > 0 {
		tableRoom /= 2
	}
	table, whole := d.table(tableRoom)
	out.WriteString(table)
	folds, wholeFolds := fitFolds(d.folds, room-out.Len())
	out.WriteString(folds)
	if !whole || !wholeFolds {
		out.WriteString(cutNotice)
	}
	return out.String()
}

func (d document) table(room int) (table string, whole bool) {
	if len(d.rows) == 0 {
		return "", true
	}
	var out strings.Builder
	out.WriteString("| " + strings.Join(d.titles, " | ") + " |\n" + strings.Repeat("|---", len(d.titles)) + "|\n")
	const lastRow = 40
	for i, row := range d.rows {
		cells := make([]string, len(row))
		for n, cell := range row {
			cells[n] = markdownText(cell.text)
		}
		line := "| " + strings.Join(cells, " | ") + " |\n"
		if out.Len()+len(line)+lastRow > room {
			return fmt.Sprintf("%s| … and %d more |\n\n", &out, len(d.rows)-i), false
		}
		out.WriteString(line)
	}
	return out.String() + "\n", true
}

// fitFolds shares the room out so that one huge diff does not crowd out the
// small ones. Where there are too many folds, the last are left out.
func fitFolds(folds []fold, room int) (out string, whole bool) {
	var texts []string
	needed := 0
	for _, f := range folds {
		full := f.within(markdownLimit * 2)
		if needed += min(len(full), len(f.within(0))+leastFold); needed > room {
			break
		}
		texts = append(texts, full)
	}
	whole = len(texts) == len(folds)
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(texts[a]), len(texts[b])) })
	for done, i := range order {
		if share := room / (len(order) - done); len(texts[i]) > share {
			whole = false
			if texts[i] = folds[i].within(share); len(texts[i]) > share {
				texts[i] = ""
			}
		}
		room -= len(texts[i])
	}
	return strings.Join(texts, ""), whole
}

var backticks = regexp.MustCompile("`{3,}")

// within writes as many of the fold's lines as fit in room.
func (f fold) within(room int) string {
	tag := "<details>"
	if f.open {
		tag = "<details open>"
	}
	head := tag + "<summary><code>" + html.EscapeString(shorten(printable.Line(f.summary), longestCell)) + "</code></summary>\n\n"
	const tail, lastLine = "\n\n</details>\n\n", 40
	room -= len(head) + len(f.language) + len(tail) + lastLine

	var body strings.Builder
	fence := 3
	for i, l := range f.lines {
		l = shorten(printable.Line(l), longestLine)
		// Only a run of backticks as long as the fence can close it.
		longer := fence
		for _, run := range backticks.FindAllString(l, -1) {
			longer = max(longer, len(run)+1)
		}
		if body.Len()+len(l)+2*longer > room {
			fmt.Fprintf(&body, "… and %s\n", count(len(f.lines)-i, "more line"))
			break
		}
		fence = longer
		body.WriteString(l + "\n")
	}
	marks := strings.Repeat("`", fence)
	return head + marks + f.language + "\n" + body.String() + marks + tail
}

// markdownEscapes keeps text from becoming markup, a link or a mention.
// Mentions and references are found after parsing, so they get a word joiner.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "://", ":&#8288;//", "www.", "www&#8288;.", "@", "@&#8288;", "#", "#&#8288;",
)

func markdownText(s string) string {
	return markdownEscapes.Replace(shorten(printable.Line(oneLine(s)), longestCell))
}

func shorten(s string, bytes int) string {
	if len(s) <= bytes {
		return s
	}
	return strings.ToValidUTF8(s[:bytes], "") + "… (cut)"
}
