package bench

import "testing"

func TestResultsAreMedians(t *testing.T) {
	got := resultTable([]result{
		{"odd", []usage{{wall: 9, cpu: 1, memory: mebibyte}, {wall: 0.5, cpu: 3}, {wall: 2, cpu: 8, memory: 5 * mebibyte}}},
		{"even", []usage{{wall: 4}, {wall: 6}}},
	})
	const want = `| Contender | n | Wall | Range | CPU | Peak memory | Wall against the first |
|---|---|---|---|---|---|---|
| odd | 3 | 2.00 s | 500.0 ms to 9.00 s | 3.00 s | 1 MiB | 1.00x |
| even | 2 | 5.00 s | 4.00 s to 6.00 s | 0.0 ms | 0 MiB | 2.50x |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAMissIsReportedAsAMiss(t *testing.T) {
	got := targetTable([]target{
		{work: "a", measure: "speed", ratio: 15, must: 15, aim: 20},
		{work: "b", measure: "speed", ratio: 3, must: 2},
		{work: "c", measure: "time", ratio: 12, must: 13, aim: 11, atMost: true},
	})
	const want = `| Work | Measure | Ratio | Must | Aim |
|---|---|---|---|---|
| a | speed | 15.00x | 15x: met | 20x: **missed** |
| b | speed | 3.00x | 2x: met | - |
| c | time | 12.00x | 13x: met | 11x: **missed** |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
