package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	cellWidth, cellHeight = 9, 20
	margin                = 14
	paper, ink            = "#14171c", "#d7dce2"
)

var palette = map[string]string{"31": "#ff7b72", "32": "#56d364", "33": "#e3b341", "35": "#d2a8ff", "36": "#56d4dd"}

// A pen is the style that a terminal is drawing in.
type pen struct {
	color                string
	bold, faint, reverse bool
}

func (p *pen) set(parameters string) {
	for code := range strings.SplitSeq(parameters, ";") {
		switch code {
		case "", "0":
			*p = pen{}
		case "1":
			p.bold = true
		case "2":
			p.faint = true
		case "7":
			p.reverse = true
		case "49":
		default:
			p.color = palette[code]
		}
	}
}

// svg draws the screens one above the other.
func svg(screens []string) []byte {
	const width = columns*cellWidth + 2*margin
	var body bytes.Buffer
	top := 0
	for _, screen := range screens {
		lines := strings.Split(screen, "\n")
		height := len(lines)*cellHeight + 2*margin
		fmt.Fprintf(&body, `<rect y="%d" width="%d" height="%d" rx="8" fill="%s"/>`+"\n", top, width, height, paper)
		var p pen
		for i, line := range lines {
			p.line(&body, line, top+margin+i*cellHeight)
		}
		top += height + margin
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">`+"\n<title>jobctl watch</title>\n%s</svg>\n", width, top-margin, &body)
}

// Each word and each symbol is placed by itself, so that any font keeps to the grid.
var token = regexp.MustCompile(`\x1b\[([0-9;]*)m|[!-~]+| +|─+|█+|▒+|░+|.`)

func (p *pen) line(out *bytes.Buffer, line string, y int) {
	x := margin
	for _, match := range token.FindAllStringSubmatch(line, -1) {
		if match[0][0] == '\x1b' {
			p.set(match[1])
			continue
		}
		width := utf8.RuneCountInString(match[0]) * cellWidth
		p.draw(out, match[0], x, y, width)
		x += width
	}
	out.WriteByte('\n')
}

var shades = map[rune]float64{'█': 1, '▒': 0.55, '░': 0.3}

func (p *pen) draw(out *bytes.Buffer, text string, x, y, width int) {
	color, opacity := cmp.Or(p.color, ink), 1.0
	if p.faint {
		opacity = 0.55
	}
	if p.reverse {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, width, cellHeight, color)
		color = paper
	}
	first, _ := utf8.DecodeRuneInString(text)
	switch path := stroke(first, width); {
	case first == ' ':
	case shades[first] > 0:
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" opacity="%.2g"/>`, x, y+3, width, cellHeight-6, color, opacity*shades[first])
	case path != "":
		fmt.Fprintf(out, `<path d="M%d %d%s" fill="none" stroke="%s" opacity="%.2g"/>`, x, y, path, color, opacity)
	default:
		style := ""
		if p.bold {
			style = ` font-weight="bold"`
		}
		if p.faint {
			style += fmt.Sprintf(` opacity="%.2g"`, opacity)
		}
		fmt.Fprintf(out, `<text x="%d" y="%d" fill="%s"%s>%s</text>`, x, y+15, color, style, html.EscapeString(text))
	}
}

// stroke returns the path of a line-drawing character, from the top left of its cell.
func stroke(r rune, width int) string {
	return map[rune]string{
		'─': fmt.Sprintf("m0 10.5h%d", width), '│': "m4.5 0v20",
		'╭': "m4.5 20v-5q0-4.5 4.5-4.5", '╮': "m4.5 20v-5q0-4.5-4.5-4.5",
		'╰': "m4.5 0v6q0 4.5 4.5 4.5", '╯': "m4.5 0v6q0 4.5-4.5 4.5",
	}[r]
}
