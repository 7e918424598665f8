package streaming

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/sidefile"
	"github.com/spindle/spindle/internal/vfs"
)

// command is a program with its arguments.
type command struct {
	// Role is mapper, combiner or reducer.
	Role string
	// Text is as the user wrote it.
	Text  string
	Words []string
}

func (c command) isIdentity() bool { return len(c.Words) == 0 }

func (c command) String() string { return fmt.Sprintf("the %s `%.200s`", c.Role, c.Text) }

func parseCommand(role, text, identity string) (command, error) {
	if text == "" || simpleName(text) == identity {
		return command{}, nil
	}
	c := command{Role: role, Text: text, Words: splitWords(text)}
	switch {
	case regexp.MustCompile(`^([a-z]\w*\.){2,}[A-Z][\w$]*[a-z][\w$]*$`).MatchString(text):
		return c, fmt.Errorf("-%s %s is not supported: Spindle runs no Java classes, and stands in only for %s", role, text, identity)
	case c.isIdentity():
		return c, fmt.Errorf("-%s %s names no program", role, text)
	}
	return c, nil
}

// splitWords follows Hadoop, not a shell: a quote ends a word as a space does,
// nothing is escaped or expanded, and empty words are dropped.
func splitWords(text string) []string {
	var quote rune
	var words []string
	start := 0
	for i, r := range text {
		switch {
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0 || r != ' ':
			continue
		}
		words, start = append(words, text[start:i]), i+1
	}
	return slices.DeleteFunc(append(words, text[start:]), func(word string) bool { return word == "" })
}

// script is the file that a command such as "python3 count.py" gives its interpreter.
func (c command) script() (name string, found bool) {
	interpreters := regexp.MustCompile(`^(python[\d.]*|perl|ruby|node|Rscript|php|lua|bash|dash|zsh|sh)$`)
	if !interpreters.MatchString(path.Base(c.Words[0])) {
		return "", false
	}
	// Only flags known to take no value: after another, such as -c, a word may be code.
	switches := regexp.MustCompile(`^-w$`)
	switch program := path.Base(c.Words[0]); {
	case strings.HasPrefix(program, "python"):
		switches = regexp.MustCompile(`^-[bBEIOsSu]+$`)
	case strings.HasSuffix(program, "sh"):
		switches = regexp.MustCompile(`^-[eux]+$`)
	}
	for _, word := range c.Words[1:] {
		if !switches.MatchString(word) {
			return word, !strings.HasPrefix(word, "-")
		}
	}
	return "", false
}

// findScripts checks that tasks will be able to start the commands. It returns
// the files of the working folder that they need and that no flag has sent along.
func findScripts(c *conf.Conf, commands ...command) ([]string, error) {
	fsys := vfs.New(c)
	defer fsys.Close()
	sent, err := sidefile.List(fsys, c)
	if err != nil {
		return nil, err
	}
	f := &finder{conf: c, fsys: fsys, sent: sent}
	for _, command := range slices.DeleteFunc(commands, command.isIdentity) {
		err := f.check(command.Words[0], "")
		if script, found := command.script(); found && err == nil {
			err = f.check(script, path.Base(command.Words[0]))
		}
		if err != nil && conf.StreamCheckCommands.Get(c) {
			return nil, fmt.Errorf("%s cannot be run: %w", command, err)
		}
	}
	return f.unsent, nil
}

type finder struct {
	conf   *conf.Conf
	fsys   vfs.FS
	sent   []sidefile.Source
	unsent []string
}

// check looks for a program where a task will, or for a script if it has an interpreter.
func (f *finder) check(word, interpreter string) error {
	name := path.Clean(word)
	link, inside, nested := strings.Cut(name, "/")
	if at := slices.IndexFunc(f.sent, func(s sidefile.Source) bool { return s.Link == link }); at >= 0 {
		if f.sent[at].Archive {
			return nil
		}
		return f.checkContent(f.sent[at].Path.Join(inside), interpreter)
	}
	local, err := vfs.ResolveLocal(f.conf, name)
	if err != nil {
		return err
	}
	info, err := f.fsys.Stat(local)
	switch isFile := err == nil && info.Mode.IsRegular(); {
	case interpreter == "" && !strings.Contains(word, "/") && onPath(word):
		return nil
	case !isFile:
		return fmt.Errorf("there is no %s among the job's files, on this machine or on the PATH. Send it with -file PATH; "+
			"or, if only the nodes have it, set %s=false", word, conf.StreamCheckCommands.Name())
	case path.IsAbs(name) && interpreter == "" && info.Mode&0o111 == 0:
		return fmt.Errorf("%s is not executable: use chmod +x, or send it with -file and call it as %s", word, path.Base(name))
	case !path.IsAbs(name) && nested:
		return fmt.Errorf("tasks run in a folder of their own, which has no %s: send it with -file %[1]s and call it as %s", word, path.Base(name))
	case !path.IsAbs(name):
		f.unsent = append(f.unsent, local.String())
	}
	return f.checkContent(local, interpreter)
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// headSize is as much of a file as Linux searches for its interpreter.
const headSize = 256

// checkContent finds what editors do to scripts, and the system then reports as "no such file".
func (f *finder) checkContent(script vfs.Path, interpreter string) error {
	file, err := f.fsys.Open(script)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	if err != nil || interpreter != "" && !strings.HasSuffix(interpreter, "sh") {
		return err // other languages read such files well
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	switch {
	case bytes.IndexByte(head, 0) >= 0 && !bytes.HasPrefix(head, []byte("\xff\xfe")) && !bytes.HasPrefix(head, []byte("\xfe\xff")):
		return nil // a binary
	case bytes.IndexByte(head, 0) >= 0:
		return fmt.Errorf("%s is in UTF-16: save it as UTF-8", script.Display())
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return fmt.Errorf("%s starts with a byte-order mark: save it as UTF-8 without one", script.Display())
	case bytes.HasSuffix(line, []byte("\r")):
		return fmt.Errorf("%s has Windows (CRLF) line ends: save it with LF, as dos2unix does", script.Display())
	}
	return nil
}
