package mrclient_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

type sale struct {
	Item      string
	UnitPrice float64
}

const salesCSV = "item,unit price\n\"nut, \nbolt\",1.5\nsaw,20\n"

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for name, test := range map[string]struct {
		input   string
		options mrclient.CSVOptions
	}{
		"clean":          {input: salesCSV},
		"Windows":        {input: "\ufeff" + strings.ReplaceAll(salesCSV, "\n", "\r\n")},
		"old Mac":        {input: strings.ReplaceAll(salesCSV, "\n", "\r")},
		"UTF-16":         {input: utf16Of(salesCSV)},
		"empty rows":     {input: "\n,\n" + salesCSV + " \n,\n\"\",\"\"\n"},
		"other columns":  {input: "\" UNIT_PRICE \",,Item,\n 1.5 ,x,\"nut, \nbolt\",\n2e1,y,saw,"},
		"spaced":         {input: "unit price, \"item\"\n1.5, \"nut, \nbolt\"\n20, saw"},
		"Excel's sep":    {input: "sep=;\nitem;unit price\n\"nut, \nbolt\";1.5\nsaw;20"},
		"semicolons":     {"item;unit price\n\"nut, \nbolt\";1.5\nsaw;20", mrclient.CSVOptions{Separator: ';'}},
		"title, skipped": {"Sales, \"May\n\n" + salesCSV, mrclient.CSVOptions{SkipLines: 1}},
		"no header":      {strings.TrimPrefix(salesCSV, "item,unit price\n"), mrclient.CSVOptions{NoHeader: true}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRecords(t, mrtest.Run(t, printing(mrclient.CSV[sale](test.options)), test.input, splitsOf(7)), `{nut, \nbolt 1.5}`, "{saw 20}")
		})
	}
	wantRecords(t, mrtest.Run(t, printing(mrclient.CSV[sale]()), ""))
}

func TestCSVThatCannotBeReadSaysWhy(t *testing.T) {
	rows := printingBy(mrclient.CSV[mrclient.Row](), func(_ *mrclient.Task, row mrclient.Row) string { return row.Fields[0] })
	for input, cause := range map[string]string{
		"item;price\nsaw;1,5":               "line 1, byte 0: the fields seem to be separated by ';'",
		"\"item\";\"price\"\n\"saw\";\"1\"": "separated by ';'",
		"item\tprice\nsaw\t1":               `separated by '\t'`,
		"Sales\n" + salesCSV:                "set SkipLines",
		"Sales,\n" + salesCSV:               `the header names only one of its 2 columns, "Sales"`,
		salesCSV + "axe\n":                  "line 5, byte 40: the number of fields is 1, but on line 1 it is 2",
		salesCSV + "axe,1,000\n":            "the number of fields is 3",
		salesCSV + "\ufeff" + salesCSV:      "line 5, byte 40: the header is repeated",
		salesCSV + "5\" nail,1\n":           "line 5, byte 40: column 2: bare \"",
		salesCSV + "\"axe,1\nawl,2\n":       "line 5, byte 40: a quote in this row is not closed by the end of the file",
		salesCSV + "\"axe,1\n\"awl\",2\n":   "line 5, byte 40: a quote in this row is not closed properly",
		"PK\x03\x04":                        "a zip archive",
	} {
		wantRefusal(t, rows, input, nil, "in/data, ", cause)
	}
	for input, cause := range map[string]string{
		"item,cost\nsaw,1":                    `line 1, byte 0: no column is called "UnitPrice": the header has ["item" "cost"]`,
		"item,ITEM,unit price\nsaw,axe,1":     `several columns are called "Item"`,
		"item,unit price\nsaw,\"1,5\"":        `line 2, byte 16: UnitPrice is "1,5": write the number like -1234.5`,
		"item,unit price\nsaw,":               "UnitPrice is empty: make the field a pointer",
		"item,unit price\nsaw,1\nTotal,$1.00": `UnitPrice is "$1.00"`,
	} {
		wantRefusal(t, printing(mrclient.CSV[sale]()), input, nil, cause)
	}
	// An open quote may have swallowed many rows, so it is never one bad record.
	wantRefusal(t, rows, salesCSV+"\"axe,1\nawl,2\n", []string{"-Dspindle.input.max-bad-records=9"}, "not closed")
	wantRefusal(t, printing(mrclient.CSV[sale](mrclient.CSVOptions{OneLineRows: true})), salesCSV, nil, "not closed on its line")
	wantRefusal(t, printing(mrclient.CSV[sale](mrclient.CSVOptions{NoHeader: true})), "a,1,2", nil, "the row has 3 fields, but mrclient_test.sale has 2")
	wantRefusal(t, printing(mrclient.CSV[sale](mrclient.CSVOptions{Separator: '"'})), salesCSV, nil, "cannot separate fields")
	wantRefusal(t, printing(mrclient.CSV[[]string]()), salesCSV, nil, "use mrclient.Row or a struct")
	wantRefusal(t, printing(mrclient.CSV[struct{ Tags []string }]()), salesCSV, nil, "the field Tags")
}

func TestRowsByNameFollowEachFilesHeader(t *testing.T) {
	get := func(column string) mrclient.Program {
		return printingBy(mrclient.TSV[mrclient.Row](mrclient.CSVOptions{NoQuotes: true}), func(_ *mrclient.Task, row mrclient.Row) string {
			return fmt.Sprint(row.Get(column), " of ", row.Columns())
		})
	}
	files := map[string]string{"in/a.tsv": "id\tName\n1\t\"Al\" Y\n2\tBo\n", "in/b.TSV.gz": gzipOf("name\tid\nCy\t3\n")}
	wantRecords(t, mrtest.Case{Files: files, Args: []string{splitsOf(4), "in", "out"}}.Run(t, get("name")),
		"Bo of [id Name]", "Cy of [name id]", `\"Al\" Y of [id Name]`)
	wantRefusal(t, get("age"), "id\tname\n1\tAl", nil, `no column is called "age"`, "offset 8 of")
}

func TestCellsAreDecodedByType(t *testing.T) {
	type place struct{ Host netip.Addr }
	type event struct {
		place
		When    time.Time `csv:"at"`
		OK      bool
		Level   int8
		Bytes   *uint64
		Ignored []string `csv:"-"`
	}
	job := printingBy(mrclient.CSV[event](), func(_ *mrclient.Task, e event) string {
		size := "none"
		if e.Bytes != nil {
			size = fmt.Sprint(*e.Bytes)
		}
		return fmt.Sprintln(e.When.UTC().Format(time.DateTime), e.Host, e.OK, e.Level, size)
	})
	const header = "at,host,ok,level,bytes\n"
	wantRecords(t, mrtest.Run(t, job, header+"2024-01-31,::1,TRUE,-010,7\n2024-02-01 10:00:00,::2,0,1.0,\n2024-02-02T10:00:00.5+02:00,::3,false,2,0\n"),
		`2024-01-31 00:00:00 ::1 true -10 7\n`, `2024-02-01 10:00:00 ::2 false 1 none\n`, `2024-02-02 08:00:00 ::3 false 2 0\n`)
	for row, cause := range map[string]string{
		"01/02/2024,::1,1,1,1":     `at is "01/02/2024": write the time like 2024-01-31`,
		"2024-01-31,,1,1,1":        "Host is empty",
		"2024-01-31,::1,yes,1,1":   `OK is "yes"`,
		"2024-01-31,::1,1,128,1":   "does not fit in int8",
		"2024-01-31,::1,1,1.000,1": `Level is "1.000"`,
		"2024-01-31,::1,1,1,-1":    `Bytes is "-1"`,
	} {
		wantRefusal(t, job, header+row, nil, cause)
	}
}
