#!/bin/sh
# The campaigns behind docs/conformance.md. Run it from the root of a clone, after .ci/peers:
#
#   benchmarks/peers.sh [sklearn=PYTHON ...] [spark=PYTHON]
#
# Each PYTHON has an older scikit-learn, or pyspark. A run that is in build/peers is not repeated.
set -eu
mkdir -p build/peers
reports=

campaign() {
    report=build/peers/$1.json
    shift
    # Status 1 only means that something was found.
    [ -s "$report" ] || refcart verify "$@" --no-golden --json --no-save --timeout 60 >"$report" || [ $? = 1 ]
    reports="$reports $report"
}

campaign sklearn sklearn --examples 20000
for each; do
    case $each in sklearn=*)
        release=$("${each#*=}" -c 'import sklearn; print(sklearn.__version__)')
        campaign "sklearn-$release" sklearn --python "${each#*=}"
    esac
done
campaign sklearn-sparse sklearn-sparse
campaign rpart rpart --examples 5000
for name in xgboost lightgbm ml-cart; do
    campaign $name $name
done
for each; do
    case $each in spark=*) campaign spark spark --python "${each#*=}" --examples 100; esac
done

# shellcheck disable=SC2086
refcart conformance $reports --markdown docs/conformance.md --html docs/conformance.html || [ $? = 1 ]
