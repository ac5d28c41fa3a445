from nyc3dgeo.cli import main

main()
