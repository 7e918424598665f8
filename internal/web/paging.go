package web

import (
	"net/http"
	"strconv"
)

// PageRows is how many rows of a long list one page shows.
const PageRows = 50

// Paged is one page of a list. The "pager" template draws its links.
type Paged[T any] struct {
	Rows []T
	// From and To number the rows shown, from 1.
	From, To, Total int
	// The links are empty where they would lead to this same page.
	First, Previous, Next, Last string
}

// Paginate picks the rows that the request's page parameter asks for. A page
// past the end gives the last.
func Paginate[T any](r *http.Request, rows []T) (Paged[T], error) {
	query := r.URL.Query()
	page, last := 1, max(1, (len(rows)+PageRows-1)/PageRows)
	if text := query.Get("page"); text != "" {
		asked, err := strconv.Atoi(text)
		if err != nil || asked < 1 {
			return Paged[T]{}, BadRequest("The page must be a whole number from 1, not %q.", text)
		}
		page = min(asked, last)
	}
	link := func(to int) string {
		if to == page || to < 1 || to > last {
			return ""
		}
		query.Set("page", strconv.Itoa(to))
		return "?" + query.Encode()
	}
	start, end := (page-1)*PageRows, min(page*PageRows, len(rows))
	return Paged[T]{
		Rows: rows[start:end], From: start + 1, To: end, Total: len(rows),
		First: link(1), Previous: link(page - 1), Next: link(page + 1), Last: link(last),
	}, nil
}
