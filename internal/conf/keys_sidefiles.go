package conf

// Keys that give a job side files.
var (
	CacheFiles = listKey("mapreduce.job.cache.files", "",
		"Files and folders that appear in every task's working folder. Each is a path or URI, then `#name` to rename it. Write a comma as `%2C`, `#` as `%23` and `%` as `%25`.")
	CacheArchives = listKey("mapreduce.job.cache.archives", "",
		"Zip, jar, tar and tar.gz files that appear unpacked in every task's working folder, written as for `mapreduce.job.cache.files`.")
	StagedSideFiles = intKey("spindle.client.staged-side-files", "16", 1,
		"How many of a user's side files stay staged, besides those in use.")
)
