# Prints `name: value` lines about the machine, and changes nothing. machine.py defines what is not defined here.
exec 2>/dev/null
show() { [ -r "$2" ] && read -r value <"$2" && echo "$1: $value"; }

echo "identity: $(identity)"
echo "compiler: $(compiler | sed 1q)"
release=$(sed -n 's/^PRETTY_NAME="*\([^"]*\).*/\1, /p' /etc/os-release || sw_vers -productVersion | sed 's/.*/macOS &, /')
echo "system: $release$(uname -sr)"
if [ -r /proc/cpuinfo ]; then
    # Cores may differ, so describe the one that is timed.
    sed -n "/^processor[[:space:]]*: $cpu\$/,/^\$/p" /proc/cpuinfo
    grep -qw hypervisor /proc/cpuinfo && echo "tuning hypervisor: yes"
    echo "tuning cpu: $cpu"
    cpus=/sys/devices/system/cpu
    show "tuning governor" "$cpus/cpu$cpu/cpufreq/scaling_governor"
    show "tuning siblings" "$cpus/cpu$cpu/topology/thread_siblings_list"
    show "tuning efficiency_cores" /sys/devices/cpu_atom/cpus
    show "tuning no_turbo" "$cpus/intel_pstate/no_turbo"
    show "tuning boost" "$cpus/cpufreq/boost"
    read -r load _ </proc/loadavg && echo "tuning load: $load"
else
    PATH=$PATH:/usr/sbin
    echo "model name: $(sysctl -n machdep.cpu.brand_string)"
    echo "cores: $(sysctl -n hw.perflevel0.physicalcpu || sysctl -n hw.physicalcpu)"
    echo "tuning load: $(sysctl -n vm.loadavg | cut -d ' ' -f 2)"
    pmset -g batt | grep -q "Battery Power" && echo "tuning power: battery"
fi
exit 0
