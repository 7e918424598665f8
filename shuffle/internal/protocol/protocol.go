// Package protocol is Hadoop's shuffle over HTTP, as both ends must agree on it.
package protocol

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"net/http"

	"github.com/spindle/spindle/internal/writable"
)

// The route and its headers.
const (
	Route           = "/mapOutput"
	URLHashHeader   = "UrlHash"
	ReplyHashHeader = "ReplyHash"
)

// MapsPerRequest is how many outputs a fetcher asks for at once.
const MapsPerRequest = 20

const maxAttemptIDLength = 1000

// SetVersion marks a request or a reply.
func SetVersion(header http.Header) {
	header.Set("name", "mapreduce")
	header.Set("version", "1.0.0")
}

// HasVersion reports whether the other end speaks this protocol.
func HasVersion(header http.Header) bool {
	return header.Get("name") == "mapreduce" && header.Get("version") == "1.0.0"
}

// URLHash proves that a request comes from the job.
func URLHash(secret []byte, port, rawQuery string) string {
	return sign(secret, port+Route+"?"+rawQuery)
}

// ReplyHash proves that the server knows the job's secret too.
func ReplyHash(secret []byte, urlHash string) string { return sign(secret, urlHash) }

// SameHash compares in constant time.
func SameHash(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

func sign(secret []byte, message string) string {
	mac := hmac.New(sha1.New, secret)
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Header stands before each segment of a reply.
type Header struct {
	Attempt   string
	Length    int64
	RawLength int64
	Reduce    int64
}

// Encode gives the header's bytes.
func (h Header) Encode() []byte {
	encoded := writable.AppendText(nil, h.Attempt)
	for _, number := range [...]int64{h.Length, h.RawLength, h.Reduce} {
		encoded = writable.AppendVLong(encoded, number)
	}
	return encoded
}

// ReadHeader is the inverse of Encode.
func ReadHeader(r writable.Reader) (h Header, err error) {
	h.Attempt, err = writable.ReadText(r, maxAttemptIDLength)
	for _, number := range [...]*int64{&h.Length, &h.RawLength, &h.Reduce} {
		if err == nil {
			*number, err = writable.ReadVLong(r)
		}
	}
	return h, err
}
