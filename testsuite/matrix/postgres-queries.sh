# timeout: 1800
# marklatency on PostgreSQL's own markers. The package is unpacked here, so that no service starts.
package=$(apt-cache depends postgresql | sed -n 's/.*Depends: \(postgresql-[0-9]*\)$/\1/p')
apt-get download -qq "$package" libpq5 2>/dev/null
set +f
for file in ./*.deb; do dpkg-deb -x "$file" root; done
programs=$(echo "$PWD"/root/usr/lib/postgresql/*/bin)
export LD_LIBRARY_PATH=$PWD/root/usr/lib/x86_64-linux-gnu
# It refuses to run as root.
as_user=(unshare --user --map-user=1000 --map-group=1000)
"${as_user[@]}" "$programs/initdb" --no-sync -D data >/dev/null

printf '%s\n' 'select 1' 'select pg_sleep(0.5)' 'select 1/0' 'select count(*) from pg_class' >queries
cat >run <<RUN
chown -R 0:0 data
${as_user[*]} $programs/postgres --single -D data -c fsync=off postgres <queries >/dev/null 2>&1
RUN
stap --vm --example marklatency "$programs/postgres" query__start query__done -c 'sh run' -o rows
# A query that fails never reaches the second marker.
awk '$2 == "postgres" { slow = $3 >= 500000; $1 = $2 = $3 = ""; print $0 (/sleep/ ? " " slow : "") } /spans/' rows
rm -r root data
