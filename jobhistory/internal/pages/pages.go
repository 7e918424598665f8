// Package pages serves job history to browsers, at the URLs of Hadoop's server.
package pages

import (
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"

	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/web"
	"github.com/spindle/spindle/jobhistory/internal/archive"
)

const root = "/jobhistory"

//go:embed *.html
var templates embed.FS

type pages struct{ index *archive.Index }

// Register adds the pages to mux.
func Register(mux *http.ServeMux, index *archive.Index) {
	p := pages{index}
	site := web.NewSite(web.Link{Text: "Job history", URL: root}, templates, template.FuncMap{"short": shortName})
	for path, build := range map[string]func(*http.Request) (web.Page, error){
		"":                               p.jobs,
		"/app":                           p.jobs,
		"/job/{job}":                     p.ofJob(overviewPage),
		"/jobcounters/{job}":             p.ofJob(jobCountersPage),
		"/tasks/{job}/{type}":            p.ofJob(tasksPage),
		"/attempts/{job}/{type}/{state}": p.ofJob(attemptsPage),
		"/task/{task}":                   p.task,
		"/taskcounters/{task}":           p.taskCounters,
	} {
		mux.Handle("GET "+root+path, site.Page(build))
		mux.Handle("GET "+root+path+"/{$}", site.Page(build))
	}
	mux.Handle("GET /{$}", http.RedirectHandler(root, http.StatusFound))
	mux.Handle("GET /", site.Page(func(r *http.Request) (web.Page, error) {
		return web.Page{}, web.NotFound("There is no page at %s.", r.URL.Path)
	}))
}

func (p pages) jobs(r *http.Request) (web.Page, error) {
	entries, err := p.index.Jobs()
	if err != nil {
		return web.Page{}, err
	}
	rows, err := web.Paginate(r, entries)
	return web.Page{Title: "Jobs", Template: "jobs", Data: rows}, err
}

// ofJob hands a page the job that its path names.
func (p pages) ofJob(build func(*http.Request, *jobevent.Job) (web.Page, error)) func(*http.Request) (web.Page, error) {
	return func(r *http.Request) (web.Page, error) {
		id, err := mrid.ParseJobID(r.PathValue("job"))
		if err != nil {
			return web.Page{}, web.BadRequest("%v.", err)
		}
		job, err := p.load(id)
		if err != nil {
			return web.Page{}, err
		}
		return build(r, job)
	}
}

func (p pages) load(id mrid.JobID) (*jobevent.Job, error) {
	job, err := p.index.Job(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, web.NotFound("%s is not in the history. A job appears here when it ends.", id)
	}
	return job, err
}
