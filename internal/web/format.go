package web

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"
)

// unknown is shown for a time that was not recorded.
const unknown = "–"

func formats() template.FuncMap {
	return template.FuncMap{
		"count":    func(n int) string { return number(int64(n)) },
		"number":   number,
		"moment":   moment,
		"duration": duration,
		"between":  between,
		"lower":    strings.ToLower,
	}
}

// number groups digits in threes.
func number(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// moment shows a time in the server's zone.
func moment(t time.Time) string {
	if t.IsZero() {
		return unknown
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

func between(start, end time.Time) string {
	if start.IsZero() || end.IsZero() {
		return unknown
	}
	return duration(max(end.Sub(start), 0))
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Truncate(time.Second/10).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}
