package serve_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/shuffle/internal/protocol"
	"github.com/spindle/spindle/shuffle/internal/serve"
)

func TestBadRequestsGetHadoopsStatusCodes(t *testing.T) {
	const attempt = "attempt_1_0001_m_000000_0"
	secret, handler := []byte("secret"), &serve.Handler{Port: "13562"}
	handler.AddJob(mrid.JobID{ClusterTimestamp: 1, Sequence: 1}, serve.Job{Secret: secret, LocalDirs: []string{t.TempDir()}})
	for name, c := range map[string]struct {
		query, port string
		unversioned bool
		want        int
	}{
		"no such output":   {query: "job=job_1_0001&reduce=0&map=" + attempt, port: "13562", want: 500},
		"no version":       {query: "job=job_1_0001&reduce=0&map=" + attempt, port: "13562", unversioned: true, want: 400},
		"no map":           {query: "job=job_1_0001&reduce=0", port: "13562", want: 400},
		"a path for a map": {query: "job=job_1_0001&reduce=0&map=../x", port: "13562", want: 400},
		"negative reduce":  {query: "job=job_1_0001&reduce=-1&map=" + attempt, port: "13562", want: 400},
		"too many maps":    {query: "job=job_1_0001&reduce=0&map=" + attempt + strings.Repeat(","+attempt, 1000), port: "13562", want: 400},
		"another job":      {query: "job=job_1_0002&reduce=0&map=" + attempt, port: "13562", want: 401},
		"another port":     {query: "job=job_1_0001&reduce=0&map=" + attempt, port: "1", want: 401},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, protocol.Route+"?"+c.query, nil), httptest.NewRecorder()
		request.Header.Set(protocol.URLHashHeader, protocol.URLHash(secret, c.port, c.query))
		if !c.unversioned {
			protocol.SetVersion(request.Header)
		}
		if handler.ServeHTTP(reply, request); reply.Code != c.want {
			t.Errorf("%s: got %d %s, want %d", name, reply.Code, reply.Body, c.want)
		}
	}
}
