package yarn

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spindle/spindle/internal/writable"
)

// Token is a credential: an identifier that says who holds it, and a password
// that only the issuer could have made from the identifier.
type Token struct {
	Identifier []byte
	Password   []byte
	Kind       string
	// Service says where the token is to be used. It is not signed.
	Service string
}

// Credentials are the tokens and secrets of a container, each under an alias.
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

const (
	credentialsMagic = "HDTS"
	// writableFormat is the form of credentials that Hadoop writes by default.
	writableFormat = 0
)

// IsZero reports whether there is no token.
func (t Token) IsZero() bool { return len(t.Identifier) == 0 && t.Kind == "" }

// String leaves out the password, so that printing a record cannot leak it.
func (t Token) String() string { return fmt.Sprintf("token(%s %s)", t.Kind, t.Service) }

// String leaves out passwords and secrets.
func (c Credentials) String() string {
	return fmt.Sprintf("credentials(%d tokens, %d secrets)", len(c.Tokens), len(c.Secrets))
}

// Bytes returns the token in Hadoop's Writable form.
func (t Token) Bytes() []byte {
	data := writable.AppendBytes(nil, t.Identifier)
	data = writable.AppendBytes(data, t.Password)
	data = writable.AppendText(data, t.Kind)
	return writable.AppendText(data, t.Service)
}

// ParseToken reads what Token.Bytes wrote.
func ParseToken(data []byte) (Token, error) {
	d := decoder{input: bytes.NewReader(data)}
	token := d.token()
	if d.err != nil {
		return Token{}, fmt.Errorf("damaged token: %w", d.err)
	}
	return token, nil
}

// Bytes returns the credentials as a Hadoop token file.
func (c Credentials) Bytes() []byte {
	data := append([]byte(credentialsMagic), writableFormat)
	data = writable.AppendVLong(data, int64(len(c.Tokens)))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		data = append(writable.AppendText(data, alias), c.Tokens[alias].Bytes()...)
	}
	data = writable.AppendVLong(data, int64(len(c.Secrets)))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		data = writable.AppendBytes(writable.AppendText(data, alias), c.Secrets[alias])
	}
	return data
}

// ParseCredentials reads a Hadoop token file in the Writable format. The maps
// of the result are never nil.
func ParseCredentials(data []byte) (Credentials, error) {
	rest, found := bytes.CutPrefix(data, []byte(credentialsMagic))
	if !found || len(rest) == 0 {
		return Credentials{}, errors.New("not a token file: it does not start with " + credentialsMagic + " and a format")
	}
	if rest[0] != writableFormat {
		return Credentials{}, fmt.Errorf("the token file has format %d; only format %d (writable) is supported", rest[0], writableFormat)
	}
	c := Credentials{Tokens: map[string]Token{}, Secrets: map[string][]byte{}}
	d := decoder{input: bytes.NewReader(rest[1:])}
	d.entries(func(alias string) { c.Tokens[alias] = d.token() })
	d.entries(func(alias string) { c.Secrets[alias] = d.bytes() })
	if d.err != nil {
		return Credentials{}, fmt.Errorf("damaged token file: %w", d.err)
	}
	return c, nil
}

// decoder stops reading at its first error.
type decoder struct {
	input *bytes.Reader
	err   error
}

func (d *decoder) bytes() (data []byte) {
	if d.err == nil {
		data, d.err = writable.ReadBytes(d.input, d.input.Len())
	}
	return data
}

func (d *decoder) token() Token {
	return Token{Identifier: d.bytes(), Password: d.bytes(), Kind: string(d.bytes()), Service: string(d.bytes())}
}

// entries reads a count and that many aliases, leaving each value to readValue.
func (d *decoder) entries(readValue func(alias string)) {
	var count int64
	if d.err == nil {
		count, d.err = writable.ReadVLong(d.input)
	}
	for ; count > 0 && d.err == nil; count-- {
		readValue(string(d.bytes()))
	}
}
