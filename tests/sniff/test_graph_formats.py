"""Graphs as people save and type them: read rightly, or refused with the cause and the option that settles it."""

import bz2
import gzip

import pytest

from kiterank.inputs.graph import open_graph
from kiterank.inputs.graph_arrays import each_link
from kiterank.options import GraphOptions
from kitestream.mapreduce import InputError
from oracle import ranked

TRIANGLE = "a>b a>c b>c c>a"
NUMBERED = "1>2 1>3 2>3 3>1"


def read(path, **options):
    with open_graph(str(path), GraphOptions(**options)) as graph:
        links = [(source, target, weight) for source, target, weight in each_link(graph) if target]
    return sorted(f"{s.decode()}>{t.decode()}" + f":{w:g}" * (w != 1) for s, t, w in links)


def saved(folder, text, name="graph.txt"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


READABLE = {
    "link lists": ("a\tb,c\nb\tc\nc\ta\n", {}, TRIANGLE),
    "link lists, untidy": ("\ufeffa\tb, c,\r\n\r\nb\tc \r\nc\ta\t\r\nd\t\r\ne", {}, TRIANGLE),
    "link lists with spaces for tabs": ("a    b,c\nb    c\nc    a\n", {}, TRIANGLE),
    "link lists under a header": ("Page\tLinks\na\tb,c\nb\tc\nc\ta\n", {}, TRIANGLE),
    "link lists from a spreadsheet": ('a\t"b,c"\nb\tc\nc\ta\n', {}, TRIANGLE),
    "link lists with semicolons": ("a;b,c\nb;c\nc;a\n", {}, TRIANGLE),
    "link lists as CSV": ('a,"b,c"\nb,c\nc,a\n', {"format": "links"}, TRIANGLE),
    "a source on several lines": ("a\tb,c\na\tb\n", {"format": "links"}, "a>b a>b a>c"),
    "a dead end without a tab": ("a\tb\nb\tc\nc\n", {}, "a>b b>c"),
    "edges, tabs": ("a\tb\na\tc\nb\tc\nc\ta\n", {}, TRIANGLE),
    "edges, ragged spaces": ("  a  b\na c \nb\tc\nc a", {}, TRIANGLE),
    "edges, commas": ("a, b\na,c\n,\nb,c,\n\"c\",a\n", {}, TRIANGLE),
    "edges, semicolons": ("sep=;\na;b\na;c\nb;c\nc;a\n", {}, TRIANGLE),
    "edges, bare CR": ("a b\ra c\rb c\rc a\r", {}, TRIANGLE),
    "comments": ("# From here to there\n% 4 3\n#a c\na b\na c\n  # note\nb c\nc a\n", {}, TRIANGLE),
    "SNAP's header": ("# FromNodeId\tToNodeId\n1\t2\n1\t3\n2\t3\n3\t1\n", {}, NUMBERED),
    "the same without #": ("FromNodeId\tToNodeId\n1\t2\n1\t3\n2\t3\n3\t1\n", {}, NUMBERED),
    "any header above numbers": ("user friend\n1 2\n1 3\n2 3\n3 1\n", {}, NUMBERED),
    "a commented weight column": ("# source target weight\na b 2\nb a 1\n", {}, "a>b:2 b>a"),
    "a title above the header": ("My export, by me, today\n\nTO,FROM\nb,a\nc,a\nc,b\na,c\n", {}, TRIANGLE),
    "a header of two rows": ("Link,,More\nfrom,to,weight\na,b,2\n", {}, "a>b:2"),
    "link lists under a commented header": ("# page\tlinks\na\tb,c\nb\tc\nc\ta\n", {}, TRIANGLE),
    "link lists, no weights asked": ("page\tlinks\na\tb,c\nb\tc\nc\ta\n", {"weight": "none"}, TRIANGLE),
    "a header's words in a list": ("a\tb\nb\ta,start,end\n", {}, "a>b b>a b>end b>start"),
    "a header's words as pages": ("a b c\nfrom to\nto a\nb from c\n", {}, "a>b a>c from>to to>a b>from b>c"),
    "no header, declared": ("start\tend\nend\tx\n", {"format": "edges"}, "start>end end>x"),
    "a header, declared": ("parent,child\nparent,b\n", {"format": "csv"}, "parent>b"),
    "a page called Target": ("Source,Target\na,Target\n", {}, "a>Target"),
    "arrows": ("a -> b\na -> c\nb -> c\nc -> a\n", {}, TRIANGLE),
    "links to": ('Page,Links to\na,"b, c"\nb,c\nc,a\n', {}, TRIANGLE),
    "joined with cat": ("\ufeffSource,Target\na,b\na,c\n\ufeffSource,Target\nb,c\nc,a\n", {}, TRIANGLE),
    "Gephi": ("Source,Target,Type,Weight\na,b,Undirected,2\nb,c,Directed,0.5\nc,c,undirected,1\n", {}, "a>b:2 b>a:2 b>c:0.5 c>c"),
    "Gephi, in Europe": ("source;target;weight\na;b;0,5\n", {}, "a>b:0.5"),
    "a crawler": ('Type,Source,Destination,Anchor\nHyperlink,a,"b,1","two\nlines"\nImage,a,c,\n', {}, "a>b,1 a>c"),
    "pandas' index": (",source,target\n0,a,b\n1,b,c\n", {}, "a>b b>c"),
    "R's quotes": ('"from" "to"\n"a" "b"\n"b" "c"\n', {}, "a>b b>c"),
    "hashtags under a header": ("Source,Target\n#a,#b\n# a note\n#b,c\n", {}, "#a>#b #b>c"),
    "hashtags without comments": ("#a #b\n#b c\n", {"no_comments": True}, "#a>#b #b>c"),
    "URL-encoded names": ("%C3%85land\tb\nb\t%C3%85land\n", {}, "%C3%85land>b b>%C3%85land"),
    "chosen by name": ("when,Who,whom,n\nx,a,b,2\n", {"source": "who", "target": "WHOM", "weight": "n"}, "a>b:2"),
    "chosen by number": ("x 2 b a\ny 3 c a\n", {"source": "4", "target": "3", "weight": "2"}, "a>b:2 a>c:3"),
    "an unusual header, declared": ("caller,callee\nann,bo\nbo,cy\n", {"format": "csv"}, "ann>bo bo>cy"),
    "weights ignored": ("source,target,weight\na,b,-2\n", {"weight": "none"}, "a>b"),
    "NetworkX's dictionaries": ("a b {}\nb c {'w': 3}\nc a {'kind': 'x y', 'weight': 2.5}\n", {}, "a>b b>c c>a:2.5"),
    "the same with commas and NumPy": ("a,b,{'weight': np.float64(2.0), 'n': 1}\nb,c,{}\n", {"weight": "3"}, "a>b:2 b>c"),
    "the same without weights": ("a b {'weight': 2}\nb c {}\n", {"weight": "none"}, "a>b b>c"),
    "pandas' defaults": (",0,1\n0,1,2\n1,1,3\n2,2,3\n3,3,1\n", {}, NUMBERED),
    "pandas' index and any names": (",u,v\n0,a,b\n1,a,c\n2,b,c\n3,c,a\n", {}, TRIANGLE),
    "pandas' column numbers, declared": ("0,1\na,b\nb,c\n", {"format": "csv"}, "a>b b>c"),
    "pages called 0 and 1": ("0,1\n1,2\n", {"format": "csv"}, "0>1 1>2"),
    "pages called v1 and v2": ("v1 v2\nv3 v4\nv4 v3\n", {"no_header": True}, "v1>v2 v3>v4 v4>v3"),
    "R's row numbers": ('"from" "to" "weight"\n"1" "a" "b" 2\n"2" "b" "c" 1\n', {}, "a>b:2 b>c"),
    "R's matrix": ('"","V1","V2","V3"\n"1",0,1,1\n"2",0,0,1\n"3",1,0,0\n', {}, "V1>V2 V1>V3 V2>V3 V3>V1"),
    "Neo4j's import header": (":START_ID,:END_ID,:TYPE\na,b,LINKS\nb,c,LINKS\n", {}, "a>b b>c"),
    "a tab and then spaces": ("a\tb c\nb\tc\nc\ta\n", {"format": "adjacency"}, TRIANGLE),
    "comments after links": ("a b # first\nb c\n", {"weight": "none"}, "a>b b>c"),
    "addresses with ports": ("a:1\tb:80,c:80\nb:80\ta:1\n", {}, "a:1>b:80 a:1>c:80 b:80>a:1"),
    "names with prefixes": ("user:1,item:2\nuser:2,item:2\n", {}, "user:1>item:2 user:2>item:2"),
    "names in brackets": ("(a)\t(b)\n(b)\t[c]\n", {}, "(a)>(b) (b)>[c]"),
    "adjacency lists": ("a b c\nb c\nc a\nd\n", {}, TRIANGLE),
    "adjacency lists, commas": ("a,b,c\nb,c,\nc,a,\n", {}, TRIANGLE),
    "a matrix": ("0 1 1\n0 0 1\n1 0 0\n", {}, NUMBERED),
    "a matrix of decimals": ("0.0,1.0,1.0\n0.0,0.0,1.0\n1.0,0.0,0.0\n", {}, NUMBERED),
    "a weighted matrix": ("0 2 0\n0 0 0.5\n3 0 0\n", {}, "1>2:2 2>3:0.5 3>1:3"),
    "a labelled matrix": (",a,b,c\r\na,0,1,1\r\nb,0,0,1\r\nc,1,0,0\r\n", {}, TRIANGLE),
    "2 by 2, declared": ("0 1\n2 0\n", {"format": "matrix"}, "1>2 2>1:2"),
    "Matrix Market": ("%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 2\n3 3 1\n3 1 0\n", {}, "1>2:2 2>1:2 3>3"),
    "lists after colons": ("a: b c\nb:\tc\nc: a\nd:\n", {}, TRIANGLE),
    "lists tight after colons": ("a:b,c\nb:c\nc:a\n", {}, TRIANGLE),
    "addresses after colons": ("http://a: http://b\nhttp://b: http://a\n", {}, "http://a>http://b http://b>http://a"),
    "Python's lists": ("a\t['b', u'c']\nb\t[\"it's\", 'x\\xe9,\\'y']\nc\t['a', 'b', 'c']\n", {}, "a>b a>c c>a c>b c>c b>it's b>xé,'y"),
    "JSON's lists": ('"a"\t["\\ud83d\\ude00", "x\\/y"]\n"b"\t[]\n', {}, "a>😀 a>x/y"),
    "lists under a header": ("page\tlinks\na\t[b, c]\nb\t[c]\nc\t[a]\n", {}, TRIANGLE),
    "sets": ("a {b,c}\nb {c}\nc {a}\n", {}, TRIANGLE),
    "dictionaries": ("1\t{2: 0.5, 3: 2}\n2\t{}\n", {}, "1>2:0.5 1>3:2"),
    "dictionaries without their weights": ("a\t{'b': -1}\n", {"weight": "none"}, "a>b"),
    "mrjob's records": ('"a"\t[{"b": 1, "c": 1}, 0.25]\n"b"\t[{"c": 1}, 0.5]\n"c"\t[{"a": 1}, 0.25]\n', {}, TRIANGLE),
    "Spark's pairs": ("('a', ['b', 'c'])\n('b', ['c'])\n('c', ['a'])\n", {}, TRIANGLE),
    "tuples": ("(a,b)\n(a, c)\n('b', 'c')\n(c,a)\n", {}, TRIANGLE),
    "bars": ("a|b\na | c\nb|c\nc|a\n", {}, TRIANGLE),
    "bars in names": ("gi|1,gi|2\ngi|2,gi|1\n", {}, "gi|1>gi|2 gi|2>gi|1"),
    "a separator, declared": ("a::b::2\nb::a::1\n", {"separator": "::", "weight": "3"}, "a>b:2 b>a"),
    "a tab, declared": ("a,x\tb\n", {"separator": "\\t", "format": "edges"}, "a,x>b"),
    "Hive": ("OK\nt.w\tt.dst\tt.src\n1\tb\ta\nTime taken: 0.1 seconds, Fetched: 1 row(s)\n", {}, "a>b"),
    "Hive, a column by its own name": ("t.src\tt.dst\tt.n\na\tb\t2\n", {"weight": "n"}, "a>b:2"),
    "Beeline's CSV": ("'src','dst'\n'a','b,1'\n", {}, "a>b,1"),
    "Beeline's table": ("+---+---+\n| e.dst | e.src |\n+---+---+\n| b     | a     |\n+---+---+\n1 row selected (0.1 seconds)\n", {}, "a>b"),
    "psql": (" who | whom \n-----+------\n a   | b\n b   | a\n(2 rows)\n\n", {}, "a>b b>a"),
    "psql, unaligned": ("source|target\na|b\n(1 row)\n", {}, "a>b"),
    "sqlite's columns": ("u  v\n-  --\na  b \nb  a \n", {}, "a>b b>a"),
    "Markdown": ("| from | to | weight |\n| --- | :-: | --: |\n| a | b | 2 |\n", {}, "a>b:2"),
    "lines of no-break spaces": ("\u00a0\na b c\n\u00a0 \u00a0\nb c\n\u3000\nc a\n", {}, TRIANGLE),
    "a header declared, and in a comment": ("# from to\na b\nb a\n", {"header": True}, "a>b b>a"),
    "a header declared, with a mark": ("#u v\n#a b\n", {"header": True, "no_comments": True}, "#a>b"),
    "a quoted header declared": ('"who"\t"whom"\na\tb\n', {"header": True}, "a>b"),
    "an underlined title": ("My small graph\n=====\na b\nb a\n", {}, "a>b b>a"),
    "Java's maps": ("a\t{b=0.5, c=2.0}\nb\t{a=1.0}\n", {}, "a>b:0.5 a>c:2 b>a"),
    "Hive's separator, declared": ("a\x01b\n", {"separator": r"\001"}, "a>b"),
    "Hive's arrays by a pattern": ("a\x01b\x02c\n", {"pattern": r"{page}\x01{links:\x02}"}, "a>b a>c"),
    "titles with bars": ("Home|Shop,About\nCart|Shop,About\nHome|Shop,Help\n", {}, "Home|Shop>About Cart|Shop>About Home|Shop>Help"),
    "a lone page first": ("z\t\na\tb,c\nb\tc\nc\ta\n", {}, TRIANGLE),
    "any header, declared": ("who whom\na b c\nb c\nc a\n", {"header": True}, TRIANGLE),
    "numbers for a header, declared": ("0,1\n0,1\n1,0\n1,2\n", {"header": True}, "0>1 1>0 1>2"),
    "the usual names as pages, declared": ("from to\nto a\n", {"no_header": True}, "from>to to>a"),
    "a count, skipped": ("3\n0 1 1\n0 0 1\n1 0 0\n", {"skip": 1}, NUMBERED),
    "a count, as a bad line": ("3\n1 2\n1 3\n2 3\n3 1\n", {"max_bad_lines": 1}, NUMBERED),
    "a pattern under a header": ("# note\nto from\nb <- a (2)\n", {"pattern": "{target} <- {page} ({weight})", "header": True}, "a>b:2"),
    "a pattern, with nothing checked": ("2 2\n1 -1\n", {"pattern": "{page} {links: }"}, "2>2 1>-1"),
    "a hub that all link to, in pairs": ("1 0\n2 0\n3 0\n", {}, "1>0 2>0 3>0"),
    "a chain downwards": ("5 4\n4 3\n3 2\n2 1\n", {}, "5>4 4>3 3>2 2>1"),
    "reversed": ("a b\na c\n", {"reverse": True}, "b>a c>a"),
    "undirected": ("a b\na a\n", {"undirected": True}, "a>a a>b b>a"),
    "UTF-16": ("不\t上\r\n上\tč\r\n".encode("utf-16"), {"encoding": "utf-16"}, "不>上 上>č"),
}  # fmt: skip


@pytest.mark.parametrize("name", READABLE)
def test_readable(name, tmp_path):
    text, options, expected = READABLE[name]
    assert read(saved(tmp_path, text), **options) == sorted(expected.split())


def test_names_are_opaque(tmp_path):
    names = [
        "7",
        "007",
        "a",
        "A",
        "New York",
        "(x)",
        '"q"',
        "北京",
        "18446744073709551617",
        "a\u00a0b",
        "a\u2028b",
    ]
    path = saved(tmp_path, "".join(f"{name}\thub\n" for name in names))
    assert read(path) == sorted(f"{name}>hub" for name in names)


REFUSED = {
    "empty": ("", {}, "the input is empty"),
    "only comments": ("# nothing\n\n", {}, "the input is empty"),
    "only a header": ("source,target\n", {}, "the input is empty"),
    "a third column": ("1 2 5\n2 3 7\n1 3 9\n3 1 2\n", {}, r"graph.txt:1: .*--weight 3 for 1 -> 2 .5.; or --source 1 --target 2 --weight none for .*--format adjacency"),
    "a column of times": ("a\x01b\x012026-01-05 10:00\nb\x01a\x012026-01-05 10:00\n", {}, r"give --source 1 --target 2 --weight none for a -> b"),
    "a third column on some lines": ("a b\nb c 0.5\nc a\n", {}, r":2: .*--weight none"),
    "2 by 2": ("1 2\n2 1\n", {}, "2 by 2 table.*--format matrix"),
    "3 by 3": ("1 2 5\n2 3 1\n3 1 2\n", {}, "3 by 3 table.*--format matrix"),
    "commas and repeats": ("a\tb,c\na\td\n", {}, "--format edges.*--format links"),
    "a lone word": ("1 2\n2 3\noops\n3 1\n", {}, r":3: a name stands alone.*'oops'"),
    "a lost tab": ("a\tb,c\nb\tc\nc a,b\n", {}, ":3: no tab after the page name"),
    "lists with spaces": ("a\tb c\nb\tc\nc\ta b\n", {}, "as a -> 'b c', but targets have a blank.*give --format adjacency for a -> b, a -> c"),
    "one list with spaces": ("a\tb c\nb\tc\nc\td\nd\ta\n", {}, ":1: .*--format adjacency"),
    "lists under a usual header": ("from,to\na,b;c\nb,c\nc,a\n", {}, ":2: .*--header --pattern '{page},{links:;}'"),
    "weights after colons": ("a\tb:0.5,c:0.5\nb\tc:1\nc\ta:1\n", {}, ":1: .*targets have a colon"),
    "weights after commas": ("a\tb,0.5;c,0.5\nb\tc,1\n", {}, ":1: .*a number in the last place"),
    "an iteration's records": ("a\t1.0\tb,c\nb\t1.0\tc\nc\t1.0\ta\n", {}, r":1: .*give --pattern '{page}\\t{_}\\t{links:,}' for a -> b, a -> c$"),
    "the same without weights": ("a\t1.0\tb\nb\t1.0\ta\n", {"weight": "none"}, "a fraction or a negative number in the second place"),
    "-1 for no link": ("1 2\n2 3\n2 1\n3 -1\n", {}, ":4: .*'-1' seems to be no page"),
    "-1 among words": ("a\tb,c\nb\tc\nc\t-1\n", {}, ":3: .*'-1' seems to be no page"),
    "an end mark": ("1 2\n1 3\n2 3\n3 1\n-1 -1\n", {}, ":5: .*'-1' seems to be no page"),
    "an arrow before lists": ("0 -> 1 2\n1 -> 2 3 0\n2 -> 0 1\n3 -> 0\n", {}, "give --pattern '{page} -> {links: }'"),
    "words before lists": ("a links to b c\nb links to c\nc links to a\nd links to c\n", {}, "give --pattern '{page} links to {links: }'"),
    "whole weights after colons": ("a\tb:2\na\tc:1\nb\tc:1\nc\ta:3\n", {}, r"give --pattern '{page}\\t{target}:{weight}'"),
    "weights after equals signs": ("a\tb=1,c=1\nb\tc=1\nc\ta=1\n", {}, "an equals sign.*give --pattern to describe"),
    "weights after a colon and a blank": ("1: 2 5\n1: 3 7\n2: 3 4\n3: 1 9\n", {}, "--pattern '{page}: {target} {weight}'"),
    "lists of numbers with slashes": ("1\t2/3\n2\t3\n3\t1\n4\t3/1/2\n", {}, r"give --pattern '{page}\\t{links:/}'"),
    "Hive's arrays": ("1\t2\x023\n2\t3\n3\t1\n", {}, r"give --pattern '{page}\\t{links:\\x02}'"),
    "names above the links": ("1 elm\n2 fir\n3 oak\n#\n1 2\n2 3\n3 1\n", {}, ":1: .*may name a page.*give --skip 3 for 1 -> 2"),
    "Spark's groups": ("(a,CompactBuffer(b, c))\n(b,CompactBuffer(c))\n(c,CompactBuffer(a))\n(d,CompactBuffer())\n", {}, r"give --pattern '.{page},CompactBuffer.{links:,}..'"),
    "a pair and its count": ("a,b\t2\nb,c\t1\nc,a\t3\na,c\t1\n", {}, r"give --pattern '{page},{target}\\t{weight}'"),
    "a word before each page": ("Node 1: 2 3\nNode 2: 3\nNode 3: 1\n", {}, "--pattern 'Node {page}: {links: }'"),
    "NetworkX's tuples": ("('a', 'b', {'weight': 2})\n('b', 'a', {'weight': 1})\n('a', 'c', {'weight': 3})\n", {}, "'weight': {weight}"),
    "an unknown header, twice": ("who whom\na b\nb a\nwho whom\na c\n", {}, "give --header to start"),
    "a ranking": ("a\t0.5\nb\t0.25\n", {}, ":1: .*a fraction"),
    "a prefix on sources": ("n:1\t2\nn:2\t1\n", {}, "every source has ':'.*--pattern 'n:{page}"),
    "a no-break space after a name": ("a,b\u00a0\nb,c\nc,a\nc,b\n", {}, ":1: .*an invisible character"),
    "pages called v1 and v2": ("v1 v2\nv3 v4\nv4 v3\n", {}, ":1: .*--header or --skip 1 to start at 'v3 v4', or else --no-header"),
    "counts, though the format is given": ("3 4\n0 1\n0 2\n1 2\n2 0\n", {"format": "edges"}, ":1: .*a count; give .*--skip 1"),
    "a count above a matrix": ("3\n0 1 1\n0 0 1\n1 0 0\n", {}, ":1: .*give --skip 1"),
    "a line that a pattern does not match": ("a: b\nsee below\n", {"pattern": "{page}: {links:,}"}, ":2: expected '{page}: {links:,}': 'see below'"),
    "a bad line after skipped ones": ("x\ny\na b\nb a\nb c d\n", {"skip": 2}, ":5: expected 2"),
    "a weight missing in a dictionary": ("a\t{'b': 1}\nb\t{'a'}\n", {}, "graph.txt:"),
    "an escape that hides a tab": ('a\t["b\\tc"]\nb\t["a"]\n', {}, "graph.txt:"),
    "comments after links": ("a b # first\nb c\nc a # last one\n", {}, ":1: a comment may follow the link"),
    "pandas' column numbers": ("0,1\na,b\nb,c\n", {}, ":1: .*may be a header"),
    "R's column names": ('"V1" "V2"\n"a" "b"\n"b" "c"\n', {}, ":1: .*may be a header"),
    "a weight that is a word": ("a b {}\nb c {'weight': 'heavy'}\n", {}, ":2: .*heavy.* is not a number"),
    "XML": ("<title>a</title><text>[[b]]</text>\n", {}, ":1: this looks like XML"),
    "JSON": ('{"a": ["b", "c"],\n "b": ["c"]}\n', {}, ":1: this looks like JSON"),
    "a title without a header": ("My little graph\n1 2\n2 3\n3 1\n", {}, ":1: .*a title or a count; give .*--skip 1"),
    "a header in the middle": ("a,b\nsource,target\nb,c\n", {}, ":2: this looks like a header"),
    "hashtags": ("a #b\n#b a\n", {}, "--no-comments"),
    "an unknown column": ("source,target\na,b\n", {"weight": "w"}, "no such column"),
    "unknown columns": ("x,y,z\na,b,c\n", {"format": "csv"}, "--source and --target"),
    "a negative weight": ("a b 1\nb a -1\n", {"weight": "3"}, ":2: the weight -1 is negative"),
    "a NaN": ("a b nan\n", {"weight": "3"}, ":1: 'nan' is not a number"),
    "an infinite weight": ("a b 1e999\n", {"weight": "3"}, ":1: .*too large"),
    "thousands or decimals": ("a\tb\t1,234\n", {"weight": "3"}, "decimals or thousands"),
    "a point among decimal commas": ("from;to;weight\na;b;0,5\nb;a;1.200\n", {}, ":3: .*may mark thousands"),
    "a header or a link": ("start\tend\nend\tx\nx\tstart\n", {}, ":1: .*may be a header or a link"),
    "commas among adjacency lists": ("a b c\nb c\nc a b\nz a,b c\n", {}, ":4: .*targets have a comma"),
    "fractions in a matrix": ("1/2 1/2\n0 1\n", {"format": "matrix"}, ":1: '1/2' is not a number"),
    "capitals above small letters": ("Follower Followed\nann bo\nbo ann\n", {}, ":1: .*may be a header"),
    "a letter for a digit": ("l 2\n3 4\n", {"format": "matrix"}, ":1: 'l' is not a number"),
    "an unquoted comma": ("source,target\na,b,c\n", {}, ":2: expected 2 comma-separated fields, found 3"),
    "an open quote": ('source,target,note\na,b,"x\nb,c,y\n', {}, ":2: a quote is not closed"),
    "a ragged matrix": ("0 1 1\n0 0\n1 0 0\n", {}, ":2: row 2 has 2 values"),
    "an oblong matrix": ("0 1 1\n0 0 1\n", {}, "must be square.*2 by 3"),
    "Matrix Market cut short": ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", {}, "promises 2 entries"),
    "Latin-1": ("a\tb\nb\tcaf\xe9\n".encode("latin-1"), {}, ":2: not UTF-8.*--encoding"),
    "UTF-16": ("a\tb\n".encode("utf-16"), {}, ":1: not UTF-8.*--encoding"),
    "the wrong encoding": (b"a\tb\nb\t\x81\n", {"encoding": "cp1252"}, ":2: not cp1252"),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name, tmp_path):
    text, options, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, text), **options)


def test_an_unusual_header_in_a_csv_file_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="--header or --skip 1"):
        read(saved(tmp_path, "caller,callee\nann,bo\nbo,cy\n", "calls.csv"))


def test_a_folder_and_a_glob_of_archives_with_a_header_each(tmp_path):
    folder = tmp_path / "a b,[c]"
    folder.mkdir()
    saved(folder, "source,target\n", "part-0")
    saved(folder, gzip.compress(b"source,target\na,b\na,c"), "part-1.gz")
    saved(folder, bz2.compress(b"Source,Target\nb,c\n"), "part-2.bz2")
    saved(folder, "c,a\n", "part-3")
    saved(folder, "not a graph", "_SUCCESS")
    assert read(folder) == read(tmp_path / "*" / "part-*") == TRIANGLE.split()
    assert ranked(folder, tmp_path, iterations=1) == ranked(
        saved(tmp_path, "a b c\nb c\nc a\n"), tmp_path, iterations=1
    )
    for other in ("target,source\nx,y\n", "Id,Label\na,first\n"):
        saved(folder, other, "part-4")
        with pytest.raises(InputError, match="part-4:1: this header differs"):
            read(folder)


def test_a_matrix_in_several_files_names_the_file_of_a_bad_row(tmp_path):
    folder = tmp_path / "m"
    folder.mkdir()
    saved(folder, "0 1 1\n0 0 1", "part-2")
    saved(folder, "1 0 0\n", "part-10")
    assert read(folder) == NUMBERED.split()
    saved(folder, "\n1 0\n", "part-10")
    with pytest.raises(InputError, match="part-10:2: row 3 has 2 values"):
        read(folder)


LONG = [f"page{n}\tpage{n + 1}\n" for n in range(9000)]


@pytest.mark.slow
@pytest.mark.parametrize("stages", ["lines", "blocks"])
@pytest.mark.parametrize(
    ("first", "last", "message"),
    [
        ("a\tb,page7\n", "page5\tz\n", "'page5' starts several lines.*--format edges"),
        ("page5\tz\n", "a\tb,c\n", ":9002: a comma may belong to a name"),
        ("", "a\tb,c\npage5\tz\n", "'page5' starts several lines"),
        ("", "z\tpage1 page2\n", "later targets have blanks.*--format adjacency"),
        ("0\t1\n", "", ":1: .*may be a header"),
        ("", "alone\n", "a name stands alone"),
        ("a\tb\tpage7\n", "page5\tz\n", "starts several lines.*--format adjacency"),
        ("", "source\ttarget\n", ":9001: this looks like a header"),
    ],
)
def test_a_guess_that_later_lines_contradict_stops_the_run(first, last, message, stages, tmp_path):
    path = saved(tmp_path, "".join([first, *LONG, last]))
    with pytest.raises(InputError, match=message):
        ranked(path, tmp_path, stages=stages, mappers=2, iterations=0)


@pytest.mark.slow
@pytest.mark.parametrize("stages", ["lines", "blocks"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_bad_lines_in_later_splits_are_placed_counted_and_skipped(ending, stages, tmp_path, capsys):
    lines = [*LONG[:6000], "a\tb\tc\n", *LONG[6000:], "x\ty\tz\n"]
    path = saved(tmp_path, "".join(lines).replace("\n", ending))
    options = {"format": "edges", "stages": stages, "mappers": 4, "iterations": 0}
    with pytest.raises(
        InputError, match=r"graph.txt:6001: expected 2 .*'a\\tb\\tc' \(more bad lines than --max-bad-lines 1"
    ):
        ranked(path, tmp_path, **options, max_bad_lines=1)
    assert ranked(path, tmp_path, **options, max_bad_lines=2).count(b"\n") == 9001
    said = capsys.readouterr().err
    assert "graph.txt:6001" in said and "graph.txt:9002" in said and "skipped 2 bad lines" in said


@pytest.mark.parametrize(("pack", "ending"), [(gzip.compress, "gz"), (bz2.compress, "bz2")])
def test_a_truncated_archive_is_an_error(pack, ending, tmp_path):
    path = saved(tmp_path, pack("".join(LONG * 3).encode())[:-6], f"graph.{ending}")
    with pytest.raises(InputError, match="truncated or damaged"):
        ranked(path, tmp_path, max_bad_lines=5)
