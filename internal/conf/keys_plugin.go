package conf

// Keys for writing and debugging jobs.
var (
	SDKDir = textKey("spindle.sdk.dir", "",
		"Spindle's source, for `spindle new` and for Go files outside any module. Unset: `../share/spindle/sdk` from the executable's folder, else the checkout that it was built in.")
	ReplayKeptJobs = intKey("spindle.replay.kept-jobs", "8", 0,
		"For how many of a user's latest jobs with failed maps `spindle job replay` works. Their executables and side files stay staged. With 0, a job keeps nothing.")
)
