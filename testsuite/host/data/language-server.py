"""language-server.py RELEASE: what an editor gets from the server."""
import random
import sys
from pathlib import Path
from urllib.parse import unquote

from editor import Editor, offset_of

editor = Editor("stap", "-r", sys.argv[1])
READ = 'probe kernel.function("vfs_read") {'

print("== diagnostics")
for text in ['probe begin { println("\U0001F600é", execnam()) }', '\ufeffprobe begin {\r\n  println("\ud800", tidd()) }',
             READ + " println($cont, $file->f_flgs) }", 'probe kernel.function("vfs_raed") { exit() }',
             "probe syscall.opennat { exit() }", "probe begin { if ( }", "probe process(@1).begin { println($2) }",
             "function only_a_tapset() { return 1 }", "probe begin { println(%{ 1 %}) }",
             "#!/usr/bin/stap -g\nprobe begin { println(%{ not C at all %}); system(\"touch ran\") }"]:
    found = editor.diagnostics(text)
    for problem in found:
        marked = text[offset_of(text, problem["range"]["start"]):offset_of(text, problem["range"]["end"])]
        print(problem["code"], "at", marked, *(ascii(fix) for fix in editor.fixes(problem)[:1]))
    if not found:
        print("none")
print("it ran:", Path("ran").exists())

print("== completion")
for text in ["probe kernel.fun|", "probe timer.ms(5).|", "probe begin, syscall.opena|", 'probe kernel.function("vfs_readl|',
             'probe kernel.trace("sched_swi|") {}', READ + " println($c|", READ + " if ($file->f_pa|",
             READ + "\n  name = $file->f_path->dentry\n  if (1) { printf(\"%d\", name->d_ino|",
             'function f(t) { return @cast(t, "task_struct")->tgi|', "global counter probe begin { count_up = 1; coun|",
             "probe syscall.openat { filen|", "probe begin { execna|", "probe begin { @hist|", "probe begin { # exec|",
             'probe begin { println("exec|']:
    print(repr(text[-22:]), *(item["textEdit"]["newText"] for item in editor.ask("completion", text)["items"]))

print("== hover")
for text in ["probe begin { exec|name() }", READ + " println($co|unt) }", "/** Mine. */\nfunction own() {} probe begin { o|wn() }"]:
    print(editor.ask("hover", text)["contents"]["value"].split("\n")[0])
print(editor.ask("hover", "probe begin { nothi|ng }"))

print("== definition")
for text in ["probe begin { exec|name() }", "probe vfs.re|ad.return {}", "global mine\nprobe begin { mi|ne++ }",
             "@define twice(x) %( 2 * @x %)\nprobe begin { @twi|ce(1) }"]:
    place = editor.ask("definition", text)[0]
    path = Path(unquote(place["uri"].removeprefix("file://")))
    source = path.read_text() if path.exists() else editor.text
    line = source.split("\n")[place["range"]["start"]["line"]]
    print("tapset" if path.exists() else "script", line[place["range"]["start"]["character"]:place["range"]["end"]["character"]])

print("== half typed")
whole = ('@define m(x) %( @x %) global a[5] /* c */ probe timer.{ms,us}(5), begin if (a) { foreach ([k] in a- limit 2) '
         '{ printf("é%d\\n", @cast(k, "int")[0]->x->y) } %{ c %} } function f:long(s) { try { } catch (e) { return @m($1) } }')
choose = random.Random(1)
answers = 0
for _ in range(60):
    start, end = sorted(choose.sample(range(len(whole) + 1), 2))
    text = whole[:start] + choose.choice(["", whole[end:], "->", '"', "\0"])
    assert all(problem["code"] != "internal" for problem in editor.diagnostics(text)), text
    answers += editor.ask_at("completion", start) is not None and editor.ask_at("definition", start) is not None
print(answers, "answers")
print(editor.request("textDocument/rename")["code"], editor.leave())
