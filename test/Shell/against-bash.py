# Each snippet sets X. meshc must find the value that bash does.
# RUN: %python %s

from harness import SCRATCH, run, show, write

write("sourced.sh", "FROM_FILE=$((${1:-2} * 3))\nreturn\nFROM_FILE=0\n")
SNIPPETS = r"""
A=4; X="$A"'2'\0
X=1\
6
A='a b  c'; set -- $A; X=$#
A='a b  c'; set -- "$A" ""; X=$#
E=; X=${E:-5}${E-7}${E:+9}
Q="${E:-'ab'}"; R=${E:-'ab'}; X=${#Q}${#R}
unset U; X=${U:=3}$U${U+1}
F=/data/run.12.tar; B=${F##*/}; B=${B%.*}; X=${B#*.}${#B}
S=1a2a3; X=${S//a/0}; X=${X/0/9}
S=123456; X=${S:1:3}
N=TP; TP=8; X=${!N}
A=(3 "4 5" 6); A+=(7); X=${#A[@]}${A[2]}${A[-1]}
A=(3 "4 5"); set -- "${A[@]}"; N=$#; set -- ${A[@]}; X=$N$#
A=(1 2 3 4); A[1]=9; B=("${A[@]:1:2}"); X=${B[0]}${B[1]}
X=1; X+=2
X=$(( (-7 >> 1) + 10 ))
X=1; N=$(( 1 ? 5 : (X = 2) )); N=$(( 0 && (X = 3) )); N=$(( 1 || X++ )); N=$(( 1 && X++ ))
X=$(( 1 || 1 / 0 ))
N=010; X=$((N + 1))
X=1; false | true || X=2
X=1; set -o pipefail; true | true || X=2
X=1; shopt -s nocasematch; case a in b) X=2;; esac; shopt -u nocasematch; [[ a == A ]] && X=3
readonly X=4
X=0; while true; do X=$((X + 1)); sleep 0; [ $X = 3 ] && break; done
X=$(( (2 + 3) * 4 ** 2 / 3 % 7 - -1 + (5 > 3 ? 010 : 0) ))
N=3; ((N += 2, N++)); let N=N*2; X=$[N + 1]
N=17; let X=(N+7)/8
N=2; eval A=(1 $N); X=${#A[@]}${A[1]}
X=$(expr 3 \* 4 + 1)
X=`expr 10 / 3`
X=$(echo $(printf '%s%d' 1 2) | sed s/1/77/)
X=$(printf -- '%s\n' 12)
X=$(seq 3 7 | wc -l)$(seq 4 9 | head -n 1)
D=0,1,5; X=$(echo $D | tr ',' '\n' | wc -l)$(echo $D | tr , ' ' | wc -w)$(echo 1-2 | tr - 7)
D=0,1,5; X=$(echo $D | awk -F "," '{print NF}')$(awk -F, '{ print NF }' <<< 4)
M=13B; if [ $M = 7B ]; then X=1; elif [[ $M == 1?B && ! -z $M ]]; then X=2; else X=3; fi
if [ 3 -gt 4 -o \( a != b -a -n x \) ]; then X=1; else X=2; fi
[[ v12 =~ ^v[0-9]+$ ]] && X=5 || X=6
M=large; case $M in small|tiny) X=1 ;; "l*") X=2 ;; l[a-c]*) X=3 ;; *) X=4 ;; esac
f() { local X=$1; Y=$((X * 2)); return 1; Y=0; }; X=3; f 5 || X=$X$Y
function g { echo $(($1 + $2)); }; X=$(g 2 3)
X=0; for i in 1 2 {3..6}; do [ $i = 2 ] && continue; [ $i = 5 ] && break; X=$((X + i)); done
X=1; for ((i = 0; i < 4; i++)); do X=$((X * 2)); done; until [ $X -gt 20 ]; do X=$((X + 3)); done
set -- --tp 4 --pp 2; while [ $# -gt 0 ]; do case $1 in --pp) X=$2 ;; esac; shift 2; done
X=1; (X=2); X=3 true; echo | X=4
V=7; export W=8; X=$(bash -c 'echo 1${V:-}$W$1' name 9)
C='X=$((A * 2))'; A=21; eval "$C"
source ./sourced.sh 4; X=$FROM_FILE
A=5; cat > f <<END
1${A}\
2
END
X=$(cat f)
printf 'N N\n' > t; sed -e 's/N/4/g' t > u; sed -i 's/ /0/' u; X=$(cat u)
IFS=,; L=1,2,3; set -- $L; unset IFS; X=$#
A=(1 2 3); X=$(IFS=0; echo "${A[*]}"); set -- 4 5; IFS=; Y=$*; unset IFS; X=$X$Y
A=(12 21); B=("${A[@]/#/3}" "${A[@]/%1/4}"); S=121; X=${B[1]}${B[2]}${B[3]}${S/#1?/5}
A=("*" '?'); X=${#A[@]}; for i in "${A[@]}"; do X=$((X + 1)); done
H=(gpu{08..11}); X=${#H[@]}${H[1]#gpu}
mapfile -t L < <(seq 4 6); X=${#L[@]}${L[2]}
read -r -d '' V <<< " 12 "; X=$V
IFS=, read -r A B C <<< "1,,2"; X=$A${B:-7}$C
IFS=', ' read A B <<< " 1 , 2, "; X=$A$B
read -r A B <<< " 3  4 5 "; X=$A${#B}
X=1; shopt -s lastpipe; echo 2 | read X
X=1; echo 2 | read X
read A B C <<< 6; X=$A${C:-1}
IFS=: read -ra L <<< "4::5:"; X=${#L[@]}${L[2]}
X=$'\x34'2
X=$(echo 'a${N}.' | sed 's/a${N}/4/' | sed 's/\./2/')
A=(4 "5 '"); f() { echo "${#A[@]}${#A[1]}$1"; }; X=$(bash -c "$(declare -p A; declare -f f); f 7")
OLD=$IFS; IFS=,; L=1,2; set -- $L; IFS=$OLD; L="a b c"; A=($L); X=$#${#A[@]}
A=({1,2,4} {0..6..2} {8..6} {a..c} x{1..2}{,y} {1} {a,{b,c}d}); X=${#A[@]}${A[2]}${A[5]}${A[9]}
P=3; A=(${P}{1..4} "5"{6,7} "{1,2}" \{1,2}); X=${#A[@]}${A[3]}${A[5]}
L=$(seq 3); X=$(wc -l <<< "$L")$(echo -e 'a\nb' | wc -l)$(echo 'a\nb' | wc -l)
echo 1 > h; rm -f h; echo 2 >> h; X=$(<h)
echo N > a; echo N > b; sed -i.bak s/N/3/ a b; X=$(cat a)$(cat b)
mkdir -p d; echo 1 > c; echo 2 > d/c; cp d/c .; X=$(cat c)
set -e -a; A=1; set +a -o pipefail; B=2; set 4 8; set -u -- $2 $1; X=$(bash -c 'echo $A${B:-0}')$1
(set -a); A=1; X=$(bash -c 'echo ${A:-2}')
S=" 1 2 "; T=a7; X=${S//[[:space:]]/}${T//[![:digit:]]/}; [[ ] == []a] ]] || X=0
N=1; f() { local N=$1 W=$((N * 8)); X=$W; }; f 2
declare -i X=2*4; X+=3; ((X <<= 1)); X=X+1
X=0; case b in b) X=1 ;& c) X=${X}2 ;;& d) X=0 ;; ?) X=${X}3 ;; *) X=0 ;; esac
X=1; for a in 1 2; do for b in 3 4; do X=$X$b; continue 2; done; X=0; done
X=1; for a in 1 2; do while :; do X=$X$a; break 5; done; X=0; done
X=1; [[ axb =~ "a.b" || axb =~ a\.b ]] && X=2; [[ gpu:16 =~ :([0-9]+)$ ]] && X=$X${BASH_REMATCH[1]}
X=1; f() { X=2; exit; }; f & wait
set -- a b; X=1; while shift; do X=$((X + 1)); done
f() { if grep -q a /dev/null; then X=7; return; fi; X=3; X=7; }; f
for i in 1 2; do grep -q a /dev/null && { X=5; continue; }; X=5; done
for i in {1..99}; do eval V$i=$i; grep -q a /dev/null && W=$i; done; X=$((V1 + V50 + V99))
for i in {1..99}; do eval V$i=$i; done; f() { local V7=0 N=1; }; f; (V8=0); X=$((V7 + V8))
""".strip()

# bash's value depends on the machine here, or meshc does not follow it. It must not make one up.
UNKNOWN = r"""
f() { if probe; then X=1; return; fi; X=2; }; f
f() { probe && return; echo 4; }; X=$(f)
X=1; for i in a; do probe && continue; X=2; done
X=1; for i in a b; do probe && break; X=2; done
X=0; while true; do X=$((X + 1)); probe && break; done
X=1; for i in a b; do [ $i = b ] && X=2; probe && break; done
X=1; N=0; while probe; do [ $N = 3 ] && X=2; N=$((N + 1)); done
X=1; set -- --data *.bin --n 2; while [ $# -gt 0 ]; do [ $1 = --n ] && X=$2; shift; done
X=1; [ -n "$(command -v sbatch)" ] && X=2
X=1; [ -n "$(readlink here)" ] && X=2
echo 1 > f; sed -Ei 's/[0-9]+/2/' f; X=$(cat f)
X=1; probe && echo a > new; [ -f new ] && X=2
A=(1 2 3); unset 'A[1]'; X=${#A[@]}
for i in {1..99}; do eval V$i=$i; done; probe && { V7=0; NEW=1; V70=0; }; X=$V70
X=1; f() { local -n R=$1; R=2; }; f X
X=$(seq 3 | head -n -1 | wc -l)
X=$(echo 1,2 | tr -d ,)
X=$(echo 1,2 | awk -F', ' '{print NF}')
D=; X=$(echo $D | awk -F, '{print NF}')
D=XXX; X=$(echo $D | tr , '\n' | wc -l)
X=$(echo 12 | tr 1-2 3-4)
X=$(echo 1,2 | awk -F, '{print $NF}')
declare -n R=X; X=1; R=2
X=1; declare -u M; M=b; [[ $M == B ]] && X=2
X=1; shopt -s nocasematch; case B in b) X=2;; esac
X=1; shopt -s nocasematch; [[ B == b ]] && X=2
X=1; set -euo pipefail; probe | true || X=2
X=1; N=$(( $(probe) && (X = 2) ))
""".strip()


def snippets():
    lines = iter(SNIPPETS.split("\n"))
    for line in lines:
        while line.endswith("\\") or ("<<END" in line and not line.endswith("f)")):
            line += "\n" + next(lines)
        yield line


for snippet in snippets():
    wanted = int(run("bash", "-c", snippet + "\necho $X", cwd=SCRATCH))
    job = show(write("job.sh", snippet + "\ntorchrun --nnodes=$X train.py\n"))
    assert job["nodes"] == wanted, (snippet, job["sources"].get("agent.nodes"), wanted)

for snippet in UNKNOWN.split("\n"):
    job = show(write("job.sh", snippet + "\ntorchrun --nnodes=$X train.py\n"))
    assert job["nodes"] is None, (snippet, job["nodes"])
