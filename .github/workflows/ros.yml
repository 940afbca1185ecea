# This workflow has never been run.
name: Stock ROS 2
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        ros: [humble, jazzy, lyrical]
    container: ros:${{ matrix.ros }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/ocl_ros
      - name: Install, as docs/install.md does
        run: |
          . /opt/ros/${{ matrix.ros }}/setup.bash
          apt-get update && rosdep update
          rosdep install --from-paths src --ignore-src -y
          python3 -m venv --system-site-packages ~/ocl_venv && . ~/ocl_venv/bin/activate
          numpy="numpy==$(python3 -c 'import numpy; print(numpy.__version__[0])').*"
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install -r src/ocl_ros/requirements/core.txt "$numpy" \
            hypothesis matplotlib pyactup pycocotools scikit-learn tensorboard 'transformers>=5'
          pip install --ignore-installed pytest
          colcon build --packages-select ocl_ros
      - name: Test
        run: |
          . ~/ocl_venv/bin/activate && . install/setup.bash
          ros2 run ocl_ros ocl fetch
          PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest src/ocl_ros/test
