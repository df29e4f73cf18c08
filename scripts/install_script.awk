# Joins the SQL files named as arguments into the install script. They keep their order, except
# that a line "-- requires: types/finding views/jobs" pulls those files in ahead of its own.

function fail(message)
{
	print message >"/dev/stderr"
	exit 1
}

function emit(file,    line, text, names, count, i, required)
{
	if (state[file] == "done")
		return
	if (state[file] == "open")
		fail(file ": its \"requires\" lines lead back to it")
	state[file] = "open"

	while ((getline line <file) > 0) {
		if (sub(/^-- requires:/, "", line))
			required = required " " line
		else
			text = text line "\n"
	}
	close(file)

	gsub(/,|\.sql/, " ", required)
	count = split(required, names, " ")
	for (i = 1; i <= count; i++) {
		if (!(("sql/" names[i] ".sql") in state))
			fail(file ": requires sql/" names[i] ".sql, which does not exist")
		emit("sql/" names[i] ".sql")
	}

	print "\n-- " file
	printf "%s", text
	state[file] = "done"
}

BEGIN {
	print "\\echo Use \"CREATE EXTENSION sparkimpact\" to load this file. \\quit"
	for (arg = 1; arg < ARGC; arg++)
		state[ARGV[arg]] = "waiting"
	for (arg = 1; arg < ARGC; arg++)
		emit(ARGV[arg])
}
