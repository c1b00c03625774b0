# Turns a page into a script. A block that is marked `LANGUAGE FILE` becomes that file, and a block
# of `sh` is run. Each line of a `text` block must be in what the last `sh` block printed.
/^```/ && end { print end; end = ""; next }
/^```[a-z]+ ./ { print "cat >" $2 " <<'END_OF_BLOCK'"; end = "END_OF_BLOCK"; next }
/^```sh$/ { print "{"; end = "} >../printed 2>&1"; next }
/^```text$/ {
    print "while read -r line; do grep -F -- \"$line\" ../printed; done <<'END_OF_BLOCK'"
    end = "END_OF_BLOCK"
    next
}
end { print }
