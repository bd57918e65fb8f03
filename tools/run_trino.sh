#!/usr/bin/env bash
# Runs Trino 434 on this machine until Ctrl-C: a coordinator on PORT, and WORKERS on the next ports.
set -euo pipefail
workers=${WORKERS:-4}
port=${PORT:-8080}
home=$(cd "$(dirname "$0")/.." && pwd)/target/trino

if [[ ! -d $home/env ]]; then
  micromamba create --yes --quiet --prefix "$home/env" --channel conda-forge trino-server=434
fi
export PATH=$home/env/bin:$PATH
install=$home/env/opt/trino-server

# Loading all of the bundled plugins would take most of the start-up time.
connectors=(tpch memory)
rm -rf "$home/plugins" "$home/nodes"
mkdir -p "$home/plugins"
for connector in "${connectors[@]}"; do
  ln -s "$install/plugin/$connector" "$home/plugins"
done

servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait' EXIT
for number in $(seq 0 "$workers"); do
  node=$home/nodes/$number
  mkdir -p "$node/etc/catalog"
  for connector in "${connectors[@]}"; do
    echo "connector.name=$connector" >"$node/etc/catalog/$connector.properties"
  done
  cat >"$node/etc/jvm.config" <<END
-Xmx2G
-Djdk.attach.allowAttachSelf=true
END
  cat >"$node/etc/node.properties" <<END
node.environment=joinlab
node.id=node$number
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
plugin.dir=$home/plugins
END
  role='coordinator=false'
  ((number > 0)) || role=$'coordinator=true\nnode-scheduler.include-coordinator=false'
  cat >"$node/etc/config.properties" <<END
$role
http-server.http.port=$((port + number))
discovery.uri=http://127.0.0.1:$port
END
  python3 "$install/bin/launcher.py" run --etc-dir "$node/etc" --data-dir "$node" >"$node/log" 2>&1 &
  servers+=("$!")
done

for number in "${!servers[@]}"; do
  until grep -qs 'SERVER STARTED' "$home/nodes/$number/log"; do
    if ! kill -0 "${servers[number]}" 2>/dev/null; then
      echo "A node failed to start: see $home/nodes/$number/log" >&2
      exit 1
    fi
    sleep 1
  done
done
echo "Trino is ready: joinlab --server 127.0.0.1:$port"
wait
