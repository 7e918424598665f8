package expand

import "strings"

// Command joins a launch context's commands into one line for a shell that will
// have this environment.
func (e *Environment) Command(commands []string) string {
	var line shellLine
	for written := strings.Join(commands, " "); written != ""; {
		var p piece
		switch p, written = nextPiece(written); p.kind {
		case character:
			line.writeCode(p.text)
		case logDir:
			line.writeText(e.sources.LogDir)
		case variable:
			e.writeVariable(&line, p)
		}
	}
	return line.text.String()
}

func (e *Environment) writeVariable(line *shellLine, p piece) {
	_, set := e.lookup(p.name)
	_, fromApplication := e.expanded[p.name]
	reference := "${" + p.name + "}"
	if p.fallback != "" {
		reference = p.text
	}
	switch {
	case line.quote == '\'' && !set:
		line.writeCode(p.text) // meant for another program, as in awk '{print $NF}'
	case line.quote == '\'':
		line.writeCode(`'"` + reference + `"'`)
	case line.quote == 0 && set && !fromApplication:
		// The node's variables are paths. An application's may be lists of arguments, for the shell to split.
		line.writeCode(`"` + reference + `"`)
	default:
		line.writeCode(reference)
	}
}

// shellLine is a command being written, and the quoting in force at its end.
type shellLine struct {
	text strings.Builder
	// quote is the open quotation mark, or 0.
	quote byte
	// outer holds the quote around each open parenthesis; quoting starts afresh inside $( ).
	outer []byte
	// previous is the byte before, unless that was escaped.
	previous byte
}

// writeCode adds bytes that mean to the shell whatever they mean.
func (l *shellLine) writeCode(code string) {
	l.text.WriteString(code)
	for _, c := range []byte(code) {
		switch {
		case l.quote == '\'':
			if c == '\'' {
				l.quote = 0
			}
			c = 0
		case l.previous == '\\':
			c = 0
		case c == '(' && (l.quote == 0 || l.previous == '$'):
			l.outer, l.quote = append(l.outer, l.quote), 0
		case c == ')' && l.quote == 0 && len(l.outer) > 0:
			l.outer, l.quote = l.outer[:len(l.outer)-1], l.outer[len(l.outer)-1]
		case c == '"' && l.quote == '"':
			l.quote = 0
		case (c == '"' || c == '\'') && l.quote == 0:
			l.quote = c
		}
		l.previous = c
	}
}

// writeText adds text that the shell is to take as it is.
func (l *shellLine) writeText(text string) {
	if !strings.ContainsAny(text, " \t\n\"'`$\\&|;<>()[]{}*?!#~") {
		l.writeCode(text)
		return
	}
	quoted := "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	if l.quote != 0 {
		quoted = string(l.quote) + quoted + string(l.quote)
	}
	l.writeCode(quoted)
}
