package report

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// widest keeps one long name from pushing a whole column off the screen.
const widest = 56

func width(s string) int { return uniseg.StringWidth(printable.Line(s)) }

// padding returns the spaces that fill s to n columns.
func padding(s string, n int) span { return text(strings.Repeat(" ", max(n-width(s), 0))) }

// columns holds the width of each column of a table.
type columns []int

func measure(rows [][]span) columns {
	var c columns
	for _, row := range rows {
		for i, cell := range row {
			if i == len(c) {
				c = append(c, 0)
			}
			c[i] = max(c[i], min(width(cell.text), widest))
		}
	}
	return c
}

func (c columns) align(row []span) []span {
	var spans []span
	for i, cell := range row {
		spans = append(spans, cell, padding(cell.text, c[i]), text("  "))
	}
	return spans
}

func (p *page) table(rows [][]span) {
	c := measure(rows)
	for _, row := range rows {
		p.line(c.align(row)...)
	}
}

func heading(titles ...string) []span {
	row := make([]span, len(titles))
	for i, title := range titles {
		row[i] = span{dim, title}
	}
	return row
}
