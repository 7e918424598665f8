// Package sidefile reads and checks a job's side files and archives, which its
// configuration lists, and brings them to a folder where there is no NodeManager.
package sidefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spindle/spindle/internal/archive"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	// maxCount keeps the request that starts a container small.
	maxCount = 1000
	// maxName is the longest name that file systems take, in bytes.
	maxName = 255
)

// reserved are the names that we, or a NodeManager of ours or Hadoop's, put in a working folder.
var reserved = []string{
	task.ExecutableLink, task.SpecLink, task.ConfLink,
	"tmp", "container_tokens", "launch_container.sh", "default_container_executor.sh", "default_container_executor_session.sh",
}

// Source is a side file where its owner keeps it.
type Source struct {
	vfs.Info
	// Link is its name in a working folder.
	Link string
	// Archive says that it is to be unpacked.
	Archive bool
}

// Add appends side files to key, which is conf.CacheFiles or conf.CacheArchives.
// Each is written PATH or PATH#NAME, with no escapes; the last # counts.
func Add(c *conf.Conf, key conf.Key[[]string], files ...string) {
	for _, file := range files {
		path, name := Cut(file)
		// With the #, even an empty path stays in the list, to be refused.
		item := escape(path) + "#" + escape(name)
		if name == "" && path != "" {
			item = escape(path)
		}
		AddWritten(c, key, item)
	}
}

// AddWritten appends a list that is written as key's own value is.
func AddWritten(c *conf.Conf, key conf.Key[[]string], list string) {
	c.Set(key.Name(), strings.TrimPrefix(key.Written(c)+","+list, ","), conf.SourceProgram)
}

// AddLocal is Add for which a bare path is on the local disk whatever
// fs.defaultFS says, as with Hadoop's -files.
func AddLocal(c *conf.Conf, key conf.Key[[]string], files ...string) error {
	for _, file := range files {
		text, name := Cut(file)
		if strings.HasPrefix(strings.ToLower(text), string(vfs.HDFS)+":/") {
			Add(c, key, file) // a started cluster may yet name the NameNode
			continue
		}
		path, err := vfs.ResolveLocal(c, text)
		if err != nil {
			return fmt.Errorf("a side file: %w", err)
		}
		Add(c, key, path.String()+"#"+name)
	}
	return nil
}

// Cut splits PATH#NAME at its last #.
func Cut(file string) (path, name string) {
	if at := strings.LastIndexByte(file, '#'); at >= 0 {
		return file[:at], file[at+1:]
	}
	return file, ""
}

var keepPunctuation = strings.NewReplacer("%2F", "/", "$", "%24")

func escape(text string) string { return keepPunctuation.Replace(url.PathEscape(text)) }

// List finds the side files that c names. It refuses any that a task could not be given.
func List(fsys vfs.FS, c *conf.Conf) ([]Source, error) {
	files, archives := conf.CacheFiles.Get(c), conf.CacheArchives.Get(c)
	if count := len(files) + len(archives); count > maxCount {
		return nil, fmt.Errorf("the job has %d side files, and may have %d: put them in a folder or an archive", count, maxCount)
	}
	var sources []Source
	for i, item := range slices.Concat(files, archives) {
		source, err := find(fsys, c, item, i >= len(files))
		if err != nil {
			return nil, err
		}
		switch at := slices.IndexFunc(sources, func(other Source) bool { return other.Link == source.Link }); {
		case at < 0:
			sources = append(sources, source)
		case sources[at].Path != source.Path || sources[at].Archive != source.Archive:
			return nil, fmt.Errorf("the side files %s and %s are both named %q: rename one, as in %[2]s#other",
				sources[at].Path.Display(), source.Path.Display(), source.Link)
		}
	}
	return sources, nil
}

func find(fsys vfs.FS, c *conf.Conf, item string, isArchive bool) (Source, error) {
	escapedPath, escapedName := Cut(item)
	text, pathErr := url.PathUnescape(escapedPath)
	name, nameErr := url.PathUnescape(escapedName)
	if err := cmp.Or(pathErr, nameErr); err != nil {
		return Source{}, fmt.Errorf("the side file %s: %w; write a percent sign as %%25", item, err)
	}
	path, err := vfs.Resolve(c, text)
	if err != nil {
		return Source{}, fmt.Errorf("a side file: %w", err)
	}
	source := Source{Link: cmp.Or(name, path.Base()), Archive: isArchive}
	source.Info, err = fsys.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		hint := ""
		whole := path
		whole.Name += "#" + name
		if _, err := fsys.Stat(whole); err == nil {
			hint = fmt.Sprintf("; to send %s, write another # after it", whole.Display())
		}
		return Source{}, fmt.Errorf("the side file %s does not exist%s", path.Display(), hint)
	}
	if err == nil {
		err = cmp.Or(checkName(source.Link), checkContent(fsys, source))
	}
	if err != nil {
		return Source{}, fmt.Errorf("the side file %s: %w", path.Display(), err)
	}
	return source, nil
}

func checkName(name string) error {
	const wayOut = "give it another, by writing #NAME after its path"
	switch {
	case slices.Contains(reserved, name):
		return fmt.Errorf("every working folder has a %q of its own, so that name is taken: %s", name, wayOut)
	case name == "." || name == ".." || len(name) > maxName || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) }):
		return fmt.Errorf("%q is not a plain file name of at most %d bytes: %s", name, maxName, wayOut)
	}
	return nil
}

func checkContent(fsys vfs.FS, source Source) error {
	if source.IsDir() {
		return nil
	}
	if !source.Mode.IsRegular() {
		return errors.New("it is a pipe or a device: save its content to a file first")
	}
	file, err := fsys.Open(source.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !source.Archive {
		return nil
	}
	head, err := io.ReadAll(io.LimitReader(file, archive.HeadSize))
	if err == nil && !archive.Recognize(head) {
		err = errors.New("it is not a zip, jar, tar or tar.gz archive: send it as a file")
	}
	return err
}
